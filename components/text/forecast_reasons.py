"""Why a forecast is what it is, and what could still become of it, in plain words."""

import numpy as np
import pandas as pd

from stook.core.forecast.briefing.conditions import Season
from stook.core.forecast.briefing.summaries import YieldUnit
from stook.core.forecast.drivers import quantities
from stook.core.model.panel import Panel

from .forecast_findings import forecast_name, yield_text
from .sentences import capitalised, listed, rounded

_NAMED = 3
"""The drivers that a sentence names."""
_DESCRIBED = 40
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
        if not period or np.isnan(departure := season.departure(variable, weights, period)):
            return ""
        if season.in_percent(variable):
            return f"{departure:.0f}% of normal"
        return f"{'above ' * (departure > 0)}{'below ' * (departure < 0)}normal"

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
    sides = [(-1, "loss comes", "losses come"), (1, "gain comes", "gains come")]
    for sign, one, several in sides[:: -1 if total > 0 else 1]:
        rows = drivers[(sign * drivers["effect"] > 0) & _shows(drivers["effect"], unit)][:_NAMED]
        named = [
            f"{driver} ({state}{': ' * bool(state)}{_signed(effect, unit)})"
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


def about_weather(season: Season, weights: pd.Series) -> list[str]:
    """A sentence on the season's main variables against normal, in these regions."""
    parts = []
    for variable in season.main_variables:
        words, departure = season.quantities[variable].words, season.departure(variable, weights)
        if np.isnan(departure):
            continue
        if season.in_percent(variable):
            parts.append(f"{words} at {departure:.0f}% of normal")
        else:
            side = "below" if departure < 0 else "above"
            parts.append(f"{words} {rounded(abs(departure), 2)} {side} normal")
    if not parts:
        return []
    first, last = season.normal_years
    return [f"Against {first}–{last}, the season so far has had {listed(parts)}."]


def about_move(change: float, since: str, moves: pd.DataFrame, unit: YieldUnit) -> str:
    """A sentence on a forecast's change, with the driver that moved furthest in its direction."""
    if not _shows(change, unit):
        return f"The forecast is unchanged since the {forecast_name(since)}."
    moved = f"{'up' if change > 0 else 'down'} {yield_text(abs(change), unit)}"
    along = moves[(moves["effect"] * change > 0) & _shows(moves["effect"], unit)][:2]
    named = [f"{d} ({_signed(e, unit)})" for d, e in along[["driver", "effect"]].to_numpy()]
    why = f"; of the drivers, {listed(named)} moved furthest that way" if named else ""
    return f"The forecast is {moved} since the {forecast_name(since)}{why}."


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
