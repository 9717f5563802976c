"""What both APSIMs share: a report's rows may be days or harvests, and only they tell which."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

import numpy as np

from stook.core.model.arrays import Floats, Mask
from stook.core.readers.sheet import Sheet
from stook.core.readers.wide import Keys, Wide, by_season, last_of_each, pick, series

_FINAL = re.compile(r"(?i)harvest.*|ready.*|matur.*|end_?crop|.*ripe")
_SEASONS_APART = 100  # days


def report_sheets(
    wide: Wide,
    model: str | None,
    cases: Sequence[str],
    days: Floats,
    stages: Sequence[str] | None,
    name: str = "",
    echo: bool = False,
) -> Iterator[Sheet]:
    """Yield a report's sheets; with no model, as observations. `days` is NaN where undated."""
    final = None if stages is None else np.array([bool(_FINAL.fullmatch(s)) for s in stages])
    if model is None:
        yield from _observations(wide, cases, days, stages, final, name)
    elif np.isnan(days).all():
        counts, seasons = Counter(cases), Counter[str]()
        names = []
        for case in cases:
            seasons[case] += 1
            names.append(f"{case} season {seasons[case]}" if counts[case] > 1 else case)
        yield wide.sheet("simulations", {"model": model, "case": names}, name, echo=echo)
    else:
        rows = last_of_each(cases, days)  # a report may be written on several events of one day
        wide, cases, days = wide.where(rows), pick(cases, rows), days[rows]
        early = re.search(r"(?i)sow|emerg|flower|anthesis|daily", name)
        ripe = final is None or not any(stages or ()) or final[rows].mean() > 0.5
        if ripe and not early and _sparse(cases, days):
            names = by_season(cases, days)
            yield wide.sheet("simulations", {"model": model, "case": names}, name, echo=echo)
        else:
            yield from series(wide, days, model, cases, name=name, echo=echo)


def _sparse(cases: Sequence[str], days: Floats) -> bool:
    """Whether a case's rows are mostly seasons apart."""
    names = np.array(cases, object)
    gaps = np.abs(np.diff(days))[names[1:] == names[:-1]]
    return not len(gaps) or bool(np.median(np.nan_to_num(gaps, nan=365)) >= _SEASONS_APART)


def _observations(
    wide: Wide,
    cases: Sequence[str],
    days: Floats,
    stages: Sequence[str] | None,
    final: Mask | None,
    name: str,
) -> Iterator[Sheet]:
    """Yield the rows that APSIM can pair with a simulation's: by date, or else by stage."""
    named = np.zeros(len(days), bool) if stages is None else np.array(stages, object) != ""
    final = np.zeros(len(days), bool) if final is None else final
    dated = ~np.isnan(days)
    kept = dated | final | ~named
    note = f"{(~kept).sum()} rows have no date and a stage before maturity, and are left out."
    keys: Keys = {"case": pick(cases, kept), "date": days[kept]}
    yield wide.where(kept).sheet("observations", keys, name, notes=() if kept.all() else (note,))
    if (harvest := dated & final).any():
        keys = {"case": by_season(pick(cases, harvest), days[harvest])}
        yield wide.where(harvest).sheet("observations", keys, f"{name} harvests".strip())
