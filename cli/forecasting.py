"""Commands that forecast regional yields, and prepare the data for it."""

import re
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

from stook.core.forecast.comparisons import COMPARISONS
from stook.core.forecast.registry import (
    DEFAULT_METHOD,
    DEFAULT_SCHEME,
    METHODS,
    RESTS,
    SCHEMES,
    USUAL_DRAWS,
)
from stook.core.model.errors import StookError
from stook.core.model.panels.months import WEEKS, week_words

from .datasets import BUNDLED, named_dataset, named_study
from .options import HOME, Column, Dates, Decimal, Encoding, Out, Seed, WorkspaceFolder, sharing
from .terminal import note, terminal_work, write_table

if TYPE_CHECKING:
    from stook.core.forecast import Options
    from stook.core.model.panels.panel import Panel
    from stook.core.model.panels.regions import Regions

    _MethodName = str
    _SchemeName = str
    _ComparisonName = str
    _RestName = str
else:
    _MethodName, _SchemeName, _ComparisonName, _RestName = (
        Literal[*registry] for registry in (METHODS, SCHEMES, COMPARISONS, RESTS)
    )

_ABOUT_METHODS = " ".join(f"{name}: {method.about}." for name, method in METHODS.items())
_ABOUT_DRAWS = f"{USUAL_DRAWS:,} unless given" + "".join(
    f"; {m.draws:,} for {name}" for name, m in METHODS.items() if m.draws != USUAL_DRAWS
)
_Numbered = Annotated[
    Literal["weeks", "months"] | None, Option(help="What the 7 counts in a name like rain_7.")
]
_Regions = Annotated[
    Path | None,
    Option(metavar="FILE", help="GeoJSON, a shapefile, a GeoPackage or a table of centre points."),
]
_SplitYears = Annotated[
    Literal["first", "second"] | None, Option(help="Which year of a 2019/20 is the harvest's.")
]
_Seasons = Annotated[
    list[str] | None,
    Option(
        "--season",
        "--weeks",
        metavar="A-B",
        help="The growing season in weeks or months: 18-39, Oct-Jul, CROP=48-28; may be repeated.",
    ),
]


def _forecasting(
    panel: Annotated[
        Path,
        Argument(
            help="A table with a row a region and year; a folder or zip of yields, predictors and "
            f"outlines or points; a saved data set; or {BUNDLED}."
        ),
    ],
    regions: _Regions = None,
    method: Annotated[_MethodName, Option(help=_ABOUT_METHODS)] = DEFAULT_METHOD,
    as_of_week: Annotated[
        int | None,
        Option(
            metavar="W",
            help="Use the predictors up to this week only. 0 is the last of the year before.",
        ),
    ] = None,
    rest: Annotated[
        _RestName | None, Option(help="Suppose that the season goes on as such past years did.")
    ] = None,
    predictor: Annotated[
        list[str] | None, Option(metavar="V", help="Only this variable; may be repeated.")
    ] = None,
    nuts: Annotated[bool, Option("--nuts", help="Sample with PyMC; far slower.")] = False,
    draws: Annotated[int | None, Option(help=f"{_ABOUT_DRAWS}.")] = None,
    seed: Seed = 0,
    crop: Annotated[
        str | None, Option(help="Picks rows of a crop column, and sets a bushel's weight.")
    ] = None,
    region_column: Column = None,
    year_column: Column = None,
    yield_column: Column = None,
    area_column: Column = None,
    yield_unit: Annotated[str | None, Option(metavar="UNIT", help="kg/ha, t/ha, bu/ac...")] = None,
    area_unit: Annotated[str | None, Option(metavar="UNIT", help="ha, acres...")] = None,
    known_from: Annotated[
        list[str] | None, Option(metavar="COLUMN=WEEK", help="When a predictor becomes known.")
    ] = None,
    study: Annotated[
        Path | None,
        Option(metavar="FILE|NAME", help='Its ensemble becomes the predictor "crop models".'),
    ] = None,
    study_variable: Annotated[str, Option(metavar="V", help="The study's variable.")] = "yield",
    season: _Seasons = None,
    split_years: _SplitYears = None,
    numbered: _Numbered = None,
    dates: Dates = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    workspace: WorkspaceFolder = HOME,
) -> "tuple[Panel, Regions, Options]":
    from stook.core.forecast import Options
    from stook.core.importing.dataset.corrections import Corrections
    from stook.core.importing.dataset.growing_seasons import parse_seasons
    from stook.core.importing.dataset.loading import one_crop, read_panel
    from stook.core.model.panels.panel import CROP_MODELS

    weeks = {}
    for pair in known_from or ():
        if not (match := re.fullmatch(r"(.+?) *= *(-?\d\d?)", pair)):
            raise StookError(f'--known-from takes a column and a week (enso=10), not "{pair}".')
        weeks[match[1]] = int(match[2])
    simulated_by = weeks.pop(CROP_MODELS, None) if study else None
    options = Options(
        method, as_of_week, tuple(predictor or ()) or None, nuts, seed, draws, rest=rest
    )
    columns = region_column, year_column, yield_column, area_column
    every, each = parse_seasons(season or ())
    said = Corrections(
        *columns,
        yield_unit,
        area_unit,
        crop,
        weeks,
        decimal,
        encoding,
        numbered,
        dates,
        every,
        each,
        split_years,
    )
    if not panel.exists() or (str(panel) == BUNDLED and not regions):
        data = named_dataset(panel, workspace)
        if regions or said != Corrections(crop=crop):
            raise StookError(f'"{panel}" is a data set: options on reading files do not apply.')
        read, outlines = data.panel(one_crop(data.crops, crop)), data.regions
        note(*data.about.notes)
    else:
        read, outlines = read_panel([panel, *filter(None, [regions])], said, terminal_work())
    if study:
        from stook.core.importing.dataset.crop_models import with_crop_models

        with named_study(study, study_variable, workspace) as runs:
            read = with_crop_models(read, outlines, runs, study_variable, simulated_by)
    note(*read.notes, *_about_week(read, as_of_week))
    return read, outlines, options


def _about_week(panel: "Panel", week: int | None) -> list[str]:
    """A note if the week may have been meant as one of the autumn before the harvest."""
    weeks = [p.week for p in panel.predictors]
    if week is None or not weeks or week <= max(weeks) or not min(weeks) <= week - WEEKS < 1:
        return []
    return [
        f"Week {week} of the harvest year is after the season, so all of it is used. For "
        f"{week_words(week - WEEKS)}, give --as-of-week={week - WEEKS}."
    ]


@sharing(_forecasting)
def forecast(
    inputs: "tuple[Panel, Regions, Options]",
    year: Annotated[int, Option(metavar="Y", help="It is forecast from the years before it.")],
    table: Annotated[
        Literal["regions", "totals", "drivers", "why"],
        Option(help="Which table to write."),
    ] = "regions",
    out: Out = None,
) -> None:
    """Forecast each region's yield, in kg/ha."""
    from stook.core import forecast as forecaster

    panel, regions, options = inputs
    result = forecaster.forecast(panel, regions, year, options, work=terminal_work())
    note(*result.notes)
    tables = {"regions": result.table(), "totals": result.totals(), "drivers": result.drivers}
    write_table([result.why() if table == "why" else tables[table]], out)


@sharing(_forecasting)
def hindcast(
    inputs: "tuple[Panel, Regions, Options]",
    years: Annotated[str, Option(metavar="A-B", help="The first and last year to hindcast.")],
    scheme: Annotated[
        _SchemeName,
        Option(help="Leaving a year out learns from later years too, which flatters a forecast."),
    ] = DEFAULT_SCHEME,
    table: Annotated[
        Literal["regions", "totals", "scores"], Option(help="Which table to write.")
    ] = "regions",
    compare: Annotated[
        _ComparisonName | None,
        Option(help="Write the scores of several hindcasts that differ in this."),
    ] = None,
    by: Annotated[
        Literal["region", "year"] | None, Option(help="Write scores for each, not overall.")
    ] = None,
    against: Annotated[
        Path | None,
        Option(metavar="FILE", help="Score beside another forecaster's yields, on its rows."),
    ] = None,
    out: Out = None,
) -> None:
    """Forecast past years without their yields, to see how well a method does."""
    from stook.core import forecast as forecaster
    from stook.core.forecast import validation
    from stook.core.forecast.added_skill import added_skill, without_crop_models
    from stook.core.forecast.options import years_in
    from stook.core.importing.dataset.panel_table import read_predictions
    from stook.core.tables.source import Source

    panel, regions, options = inputs
    span, work = years_in(years), terminal_work()
    rival = read_predictions(Source(against, str(against))) if against else None
    if compare:
        scores = validation.compare(
            compare, panel, regions, span, options, scheme, by, rival, work=work
        )
        return write_table([scores], out)
    result = forecaster.hindcast(panel, regions, span, options, scheme, work=work)
    note(*result.notes)
    if plain := without_crop_models(panel, options):
        without = forecaster.hindcast(panel, regions, span, plain, scheme, work=work)
        note(added_skill(panel, result.rows, without.rows).sentence())
    if table == "scores" or by or against:
        return write_table([result.scores(by, rival)], out)
    return write_table([result.totals() if table == "totals" else result.table()], out)


def indices(
    files: Annotated[
        list[Path],
        Argument(
            metavar="FILE...", help="Daily weather, weekly NDVI and, for a whole panel, yields."
        ),
    ],
    regions: _Regions = None,
    season: _Seasons = None,
    crop: Annotated[str | None, Option(help="The crop of a yield table that names none.")] = None,
    split_years: _SplitYears = None,
    dates: Dates = None,
    numbered: _Numbered = None,
    decimal: Decimal = None,
    encoding: Encoding = None,
    out: Out = None,
) -> None:
    """Weekly degree days, rain, soil water, water deficit and 3-week NDVI, as a panel."""
    from stook.core.importing.dataset.corrections import Corrections
    from stook.core.importing.dataset.growing_seasons import parse_seasons
    from stook.core.importing.dataset.pipeline import DataSetImport

    paths = (*files, regions) if regions else tuple(files)
    every, each = parse_seasons(season or ())
    said = Corrections(
        crop=crop,
        decimal=decimal,
        encoding=encoding,
        numbered=numbered,
        dates=dates,
        season=every,
        seasons=each,
        split_years=split_years,
    )
    reading = DataSetImport(paths, said)
    table = reading.read(terminal_work()).panel_table()
    note(*reading.notes)
    write_table([table], out)


def fetch(
    place: Annotated[Literal["prairies"], Argument(metavar="prairies")],
    workspace: WorkspaceFolder = HOME,
    ndvi: Annotated[bool, Option(help="Include Statistics Canada's NDVI table.")] = True,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Also write panel.csv and regions.geojson here.")
    ] = None,
) -> None:
    """Download the official yields, areas, weather and NDVI into a forecast data set."""
    from stook.core.importing.dataset.contents import DataSetContents
    from stook.core.workspace.prairies import fetch_prairies
    from stook.core.workspace.workspace import open_workspace

    opened = open_workspace(workspace)
    entry = opened.datasets.get(fetch_prairies(opened, ndvi, work=terminal_work()))
    data = opened.dataset(entry.id)
    if export:
        export.mkdir(parents=True, exist_ok=True)
        contents = DataSetContents.of(data)
        write_table([contents.panel_table()], export / "panel.csv")
        (export / "regions.geojson").write_text(contents.geojson, "utf-8")
    for message in (
        *data.about.notes,
        f'"{entry.name}" is on the Forecast page: {", ".join(data.crops)}.',
    ):
        note(message)
