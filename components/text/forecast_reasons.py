"""Why a forecast is what it is, and what could still become of it, in plain words."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from stook.core.forecast.briefing.conditions import Reading, Season
from stook.core.forecast.briefing.summaries import YieldUnit
from stook.core.forecast.drivers import quantities
from stook.core.model.panels.panel import Panel

from .forecast_findings import yield_text
from .sentences import capitalised, listed, rounded

_NAMED = 3
"""The drivers that a sentence names."""
_MATERIAL = 0.2
"""The share of the largest effect that another needs to be named beside it."""
_DESCRIBED = 24
"""The drivers whose state is looked up."""


def quantity_label(season: Season, variable: str) -> str:
    """The title of a variable's curve."""
    words = capitalised(season.quantities[variable].words)
    return f"{words}, running total" if season.is_running_total(variable) else words


def states(drivers: pd.DataFrame, season: Season, weights: pd.Series) -> list[str]:
    """How each driver has been in these regions, such as "62% of normal"; empty if unknown."""

    def state(driver: str, variable: str) -> str:
        if variable not in season.quantities:
            return ""
        period = driver.removesuffix(season.quantities[variable].words).strip()
        departure = season.together(variable, weights, period).departure
        if not period or np.isnan(departure):
            return ""
        if season.in_percent(variable):
            return f"{departure:.0f}% of normal"
        return "above normal" if departure > 0 else "below normal" if departure < 0 else "normal"

    first = [state(*row) for row in drivers[["driver", "variable"]][:_DESCRIBED].to_numpy()]
    return first + [""] * (len(drivers) - len(first))


def about_drivers(drivers: pd.DataFrame, mean: float, unit: YieldUnit) -> list[str]:
    """Sentences on the season's whole effect, on the drivers that lean its way, and on the others.

    `drivers` has driver, effect and state, the largest effect first.
    """
    if drivers.empty:
        return []
    total = drivers["effect"].sum()
    usual = f"the {yield_text(mean - total, unit)} that a usual season would give"
    verb = f"adds {yield_text(total, unit)} to" if total > 0 else "takes"
    verb += f" {yield_text(-total, unit)} off" * bool(total <= 0)
    sentences = [
        f"This season {verb if _shows(total, unit) else 'makes no difference to'} {usual}."
    ]
    least = _MATERIAL * drivers["effect"].abs().max()
    sides = [(-1, "loss comes", "losses come"), (1, "gain comes", "gains come")]
    for sign, one, several in sides[:: -1 if total > 0 else 1]:
        rows = drivers[(sign * drivers["effect"] > least) & _shows(drivers["effect"], unit)][
            :_NAMED
        ]
        named = [
            f"{driver} ({state}{': ' * bool(state)}{_signed(effect, unit)} {unit.name})"
            for driver, effect, state in rows[["driver", "effect", "state"]].to_numpy()
        ]
        largest = several if named[1:] else one
        sentences += [f"The largest {largest} from {listed(named)}."] if named else []
    return sentences


def about_variables(drivers: pd.DataFrame, panel: Panel, unit: YieldUnit) -> list[str]:
    """A sentence on each variable's effect over all of its months."""
    sums = drivers.groupby("variable")["effect"].sum().sort_values(key=abs, ascending=False)
    measured = quantities(panel.predictors)
    named = [
        f"{measured[variable].words if variable in measured else variable} {_signed(effect, unit)}"
        for variable, effect in sums.items()
    ]
    return [f"Over the season so far, in {unit.name}: {listed(named, 6)}."] if len(sums) > 1 else []


def about_weather(season: Season, weights: pd.Series, names: Mapping[str, str]) -> list[str]:
    """Sentences on the main variables against normal in these regions, and on the first of them
    by month and by region."""
    rows = {variable: season.together(variable, weights) for variable in season.main_variables}
    rows = {variable: row for variable, row in rows.items() if pd.notna(row.departure)}
    if not rows:
        return []

    def state(variable: str, row: Reading) -> str:
        if season.in_percent(variable):
            return f"{row.departure:.0f}% of normal"
        return f"{rounded(row.value)} (normally {rounded(row.normal)})"

    parts = [f"{season.quantities[v].words} at {state(v, row)}" for v, row in rows.items()]
    first, last = season.normal_years
    sentences = [f"Against {first}–{last}, the season so far has had {listed(parts)}."]
    if not season.in_percent(variable := next(iter(rows))):
        return sentences
    words = capitalised(season.quantities[variable].words)
    months = {p: season.together(variable, weights, p).departure for p in season.periods}
    each = [f"{percent:.0f}% in {month}" for month, percent in months.items() if pd.notna(percent)]
    sentences += [f"{words} by month, of normal: {listed(each, 12)}."] * (len(each) > 1)
    ranked = season.against_normal(variable)[weights.index].dropna().sort_values()
    if len(ranked) > 1:
        least, most = (f"{ranked.iloc[i]:.0f}% ({names[ranked.index[i]]})" for i in (0, -1))
        sentences.append(f"{words} by region runs from {least} to {most}.")
    return sentences


def about_move(change: float, since: str, moves: pd.DataFrame, unit: YieldUnit) -> str:
    """A sentence on a forecast's change, with the driver that moved furthest in its direction."""
    if not _shows(change, unit):
        return f"The forecast is unchanged since the {since}."
    moved = f"{'up' if change > 0 else 'down'} {yield_text(abs(change), unit)}"
    along = moves[(moves["effect"] * change > 0) & _shows(moves["effect"], unit)][:2]
    along = along[along["effect"].abs() > _MATERIAL * along["effect"].abs().max()]
    named = [f"{d} ({_signed(e, unit)})" for d, e in along[["driver", "effect"]].to_numpy()]
    sentence = f"The forecast is {moved} since the {since}."
    if not named:
        return sentence
    effects = f"effect{'s' * (len(named) > 1)} of {listed(named)}"
    return f"{sentence} Of the drivers, the {effects} {'rose' if change > 0 else 'fell'} most."


def about_rests(rests: pd.DataFrame, crop: str, place: str, unit: YieldUnit) -> list[str]:
    """Sentences on a total's forecast by the rest of the season. `rests` is in the unit."""
    mean = {rest: format(value, unit.format) for rest, value in rests["mean"].items()}
    sentences = [
        f"{capitalised(crop)} in {place} is forecast at {mean['dry']} {unit.name} after a dry "
        f"rest of the season, {mean['normal']} after a normal one and {mean['wet']} after a wet "
        "one.",
        f"With the rest unknown, the forecast is {mean['unknown']} {unit.name}.",
    ]
    span = np.ptp(rests["mean"].drop("unknown"))
    if span < (rests.loc["unknown", "q90"] - rests.loc["unknown", "q10"]) / 4:
        sentences[1] += " The three differ by under a quarter of its 80% interval."
    return sentences


def about_similar(similar: pd.DataFrame) -> list[str]:
    """A sentence on the earlier seasons that were most like this one."""
    named = [
        f"{year:.0f}" + ("" if pd.isna(percent) else f" (yield {percent:.0f}% of trend)")
        for year, percent in similar[["year", "percent_of_trend"]][:_NAMED].to_numpy()
    ]
    seasons = "seasons most like this one so far were" if named[1:] else "only comparable season is"
    return [f"The {seasons} {listed(named)}."] if named else []


def _shows(kg_ha: float | pd.Series, unit: YieldUnit) -> bool | pd.Series:
    """Whether an amount is more than 0 once it is rounded for printing."""
    return np.round(kg_ha / unit.kg_ha, unit.digits) != 0


def _signed(kg_ha: float, unit: YieldUnit) -> str:
    return format(kg_ha / unit.kg_ha, f"+z{unit.format}").replace("-", "−")
