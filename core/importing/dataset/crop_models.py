"""A study's ensemble as a predictor of regional yields.

The ensemble gives each model the same weight and reads none of the study's observations. Those
may be the very yields that are being forecast, so weights or a calibration would give them away.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd
import shapely

from stook.core.model.block import END
from stook.core.model.errors import StookError
from stook.core.model.panels.panel import CROP_MODELS, Panel, name_predictors
from stook.core.model.panels.regions import Regions
from stook.core.model.panels.yield_copies import copies_in
from stook.core.model.run_ends import extended
from stook.core.model.spelling import fold
from stook.core.model.studies.design import LABEL, Design
from stook.core.model.studies.levels import level_text, plain
from stook.core.model.words import quoted
from stook.core.storage.dataset import KEYS, overlay
from stook.core.storage.study import Study

from .contents import DataSetContents

_YEAR_IN_LABEL = r"^(?P<before>.*?)[ _/-]*(?<!\d)(?P<year>(?:19|20)\d\d)(?:[ _/-]+(?P<after>.*))?$"


def with_crop_models(
    panel: Panel, regions: Regions, study: Study, variable: str, week: int | None = None
) -> Panel:
    """Return the panel with the study's prediction of `variable` as the predictor `CROP_MODELS`.

    It is known from `week` or, since the models ran on the whole season's weather, at its end.
    """
    predicted = _prediction(study, variable, panel.regions, regions).unstack("region")
    own = panel.with_variables([name for name in panel.variables if name != CROP_MODELS])
    own = own.with_years(panel.years[0], _last_year(panel, predicted.index))
    values = predicted.reindex(index=own.years, columns=own.regions).to_numpy(float)
    if not np.isfinite(values + own.yields).any():
        years = f"{predicted.index.min()} to {predicted.index.max()}"
        raise StookError(f"The study covers {years}, but no region and year that has a yield.")
    weekly = [p.name for p in own.predictors if p.first is not None]
    added = name_predictors([*weekly, CROP_MODELS], {} if week is None else {CROP_MODELS: week})[-1]
    if copies_in(replace(own, predictors=(added,), values=values[..., None])):
        raise StookError(
            f'The study\'s "{variable}" follows the surveyed yields too closely to have been '
            "simulated without them, and would hand a forecast the answer."
        )
    return replace(own, predictors=(*own.predictors, added), values=np.dstack([own.values, values]))


def stored_with(
    contents: DataSetContents, panel: Panel, week: int | None, note: str
) -> DataSetContents:
    """Return a data set's contents with the `CROP_MODELS` of one crop's panel, in place of any."""
    table, about = contents.table, contents.about
    if CROP_MODELS in table:
        table = table.assign(**{CROP_MODELS: table[CROP_MODELS].mask(table["crop"] == panel.crop)})
    rows = panel.to_frame().assign(crop=panel.crop)[[*KEYS, CROP_MODELS]].dropna()
    weeks = {name: known for name, known in about.known_from.items() if name != CROP_MODELS}
    weeks |= {} if week is None else {CROP_MODELS: week}
    start = f"The crop models of {panel.crop} are "
    notes = (*(text for text in about.notes if not text.startswith(start)), start + note)
    about = replace(about, known_from=weeks, notes=notes)
    return replace(contents, table=overlay([table, rows], KEYS), about=about)


def _last_year(panel: Panel, simulated: pd.Index) -> int:
    """The panel's last year, or the next if only the study has it yet."""
    last = int(panel.years[-1])
    return last + (last + 1 in simulated)


def _prediction(study: Study, variable: str, wanted: Sequence[str], regions: Regions) -> pd.Series:
    """The mean of the models' means, by region and year. A region's several cases are averaged.

    A region takes only the models that cover the most of its years: one that came and went would
    move the mean.
    """
    design, rule, parts = study.design, study.variable(variable).after_end, []
    for given in study.blocks(variable):
        cases = given.cases[given.starts]
        block = extended(given, rule, cases, np.full(len(cases), END, np.int32))
        sums, counts = (final := block.at(block.times == END)).totals()
        parts.append(
            pd.DataFrame(sums / np.where(counts, counts, np.nan), final.cases, final.models)
        )
    if (means := pd.concat(parts)).empty:
        raise StookError(f'The study has no value of "{variable}" at the end of the season.')
    keys = _regions_and_years(design, wanted, regions).reindex(means.index)
    weights = pd.Series(1.0 if design.weights is None else design.weights[means.index], means.index)
    groups = [keys["region"], keys["year"]]
    totals = means.mul(weights, axis=0).groupby(groups).sum(min_count=1)
    by_model = totals / means.notna().mul(weights, axis=0).groupby(groups).sum()
    covered = by_model.notna().groupby("region").transform("sum")
    steady = covered.eq(covered.max(axis=1), axis=0)
    predicted = by_model.where(steady, 0).sum(axis=1, skipna=False) / steady.sum(axis=1)
    return predicted.rename(index=int, level="year")


def _regions_and_years(design: Design, wanted: Sequence[str], regions: Regions) -> pd.DataFrame:
    """Each case's region and year: from its columns, its label or where it lies."""
    cases, year = design.cases, design.column("year")
    candidates = [cases[name] for name in cases if name != year]
    years = pd.to_numeric(plain(cases[year]), errors="coerce") if year else pd.Series()
    if LABEL in cases:
        parts = cases[LABEL].str.extract(_YEAR_IN_LABEL)
        candidates.append((parts["before"] + " " + parts["after"].fillna("")).str.strip())
        years = years if year else pd.to_numeric(parts["year"])
    if years.isna().all():
        raise StookError("The study's cases have no year. Give them a column called year.")
    spelt = {fold(regions.names[i]): regions.ids[i] for i in regions.positions(wanted)}
    spelt |= {fold(region): region for region in wanted}
    matches = [_matched(column, spelt) for column in candidates if _may_name(column)]
    found = max([*matches, _located(design, wanted, regions)], key=lambda own: own.nunique())
    if found.isna().all():
        raise StookError(
            f"No column of the study's cases names the regions, such as {quoted(wanted, 3)}, and "
            "no case lies in one. Give the cases a column called region."
        )
    return pd.DataFrame({"region": found, "year": years})


def _may_name(column: pd.Series) -> bool:
    """Whether a column may hold regions' ids, as a measurement with decimals can't."""
    return column.dtype.kind != "f" or bool((column.dropna() % 1 == 0).all())


def _matched(column: pd.Series, spelt: dict[str, str]) -> pd.Series:
    codes, levels = pd.factorize(column)
    names = [spelt.get(fold(level_text(level))) for level in levels]
    return pd.Series(pd.array([*names, None], "str").take(codes))


def _located(design: Design, wanted: Sequence[str], regions: Regions) -> pd.Series:
    """The region in which each case lies, if the cases have coordinates."""
    if not (places := design.places):
        return pd.Series(None, design.cases.index, "str")
    shapes = shapely.from_geojson([regions.outlines[i] for i in regions.positions(wanted)])
    points = shapely.points((places.longitude + 180) % 360 - 180, places.latitude)
    place, shape = shapely.STRtree(shapes).query(points, "intersects")
    names = np.full(len(points), None, object)
    names[place] = np.array(wanted, object)[shape]
    return pd.Series(pd.array(names, "str").take(places.of_case))
