"""Findings about yield forecasts, in plain words."""

import pandas as pd

from stook.core.forecast.registry import SCHEMES
from stook.core.forecast.results import WHOLE_AREA
from stook.core.forecast.scores import summarise
from stook.core.forecast.summaries import Threshold, YieldUnit


def forecast_name(issue: str) -> str:
    """What a sentence calls the forecast of this name.

    >>> forecast_name("July"), forecast_name("End of season"), forecast_name("Week 28")
    ('July forecast', 'end-of-season forecast', 'week-28 forecast')
    """
    return f"{issue if issue.isalpha() else issue.lower().replace(' ', '-')} forecast"


def about_threshold(threshold: Threshold, unit: YieldUnit) -> str:
    if threshold.relative:
        return f"{threshold.value:g}% of the five-year mean"
    return _amount(threshold.value, unit)


def is_partial(surveyed_percent: float) -> bool:
    """Whether a survey leaves some region out."""
    return bool(surveyed_percent < 100 - 1e-9)


def about_share(surveyed_percent: float) -> str:
    """The surveyed share of an area as text, which never rounds up to 100%.

    >>> about_share(81.4), about_share(99.8)
    ('81%', 'over 99%')
    """
    return "over 99%" if surveyed_percent > 99 else f"{surveyed_percent:.0f}%"


def about_outlook(
    totals: pd.DataFrame, regions: pd.DataFrame, usual: float, unit: YieldUnit
) -> list[str]:
    """Sentences on the whole area's forecast, its latest change, and the best and worst regions.

    `totals` is in the unit already; `usual` is the percent of the five-year mean.
    """
    whole, form = totals[totals["total"] == totals["total"].iloc[0]], unit.format
    now = whole.iloc[-1]
    place = "all regions together" if now["total"] == WHOLE_AREA else f"the {now['total']}"
    against = f", {_relative(usual - 100)} the five-year mean" if pd.notna(usual) else ""
    sentences = [
        f"The {forecast_name(now['forecast'])} for {place} in {now['year']} is "
        f"{now['mean']:{form}} {unit.name} (80% interval {now['q10']:{form}} to "
        f"{now['q90']:{form}}){against}."
    ]
    if pd.notna(now["observed"]):
        share = now["surveyed_percent"]
        there = f"{now['mean_where_surveyed']:{form}}"
        part = f" on {about_share(share)} of the area, where the forecast is {there}"
        part *= is_partial(share)
        sentences[0] += (
            f" The survey found {now['observed']:{form}}{part}: a departure of "
            f"{now['departure_percent']:+z.1f}%."
        )
    if len(whole) > 1:
        change, before = now["mean"] - whole["mean"].iloc[-2], whole["forecast"].iloc[-2]
        moved = f"{'up' if change > 0 else 'down'} {abs(change):{form}} {unit.name}"
        moved = moved if round(change, unit.digits) else "unchanged"
        most = regions.loc[regions["change"].abs().idxmax()]
        largest = f"; {most['name']} moved most ({most['change'] / unit.kg_ha:+z{form}})"
        largest = largest if round(most["change"]) else ""
        sentences.append(f"It is {moved} since the {forecast_name(before)}{largest}.")
    if len(ranked := regions.dropna(subset="percent_of_mean").sort_values("percent_of_mean")) > 1:
        worst, best = ranked.iloc[0], ranked.iloc[-1]
        below = int((ranked["percent_of_mean"] < 100).sum())
        others = len(regions) - len(ranked)
        sentences.append(
            f"Against their five-year means, regions run from {worst['percent_of_mean']:.0f}% "
            f"({worst['name']}) to {best['percent_of_mean']:.0f}% ({best['name']}); "
            f"{below or 'none'} of {len(ranked)} {'is' if below < 2 else 'are'} below."
            + f" The other {others} had too few surveys for a mean."
            * (others > 0)
        )
    return sentences


def about_scheme(scheme: str, when: str = "", left_out: str = "one year") -> str:
    """A sentence on what hindcasts learnt from, which goes wherever their scores do."""
    if SCHEMES[scheme].forward:
        return f"Hindcasts{when} learn from earlier years only, as a real forecast does."
    return (
        f"Hindcasts{when} leave {left_out} out and learn from later years too, "
        "so they flatter a real forecast."
    )


def about_record(record: pd.DataFrame, unit: YieldUnit) -> list[str]:
    """Sentences on the hindcasts' errors, their intervals and their skill over the trend."""
    scores = summarise(record).iloc[0]
    span = f"{scores['n']:,.0f} region-years from {record['year'].min()} to {record['year'].max()}"
    sentences = [
        f"Over {span}, the RMSE is {_amount(scores['rmse'], unit)} against the trend's "
        f"{_amount(scores['trend_rmse'], unit)}; the MAPE is {scores['mape']:.1f}%.",
        f"The 80% intervals held {scores['coverage80']:.0f}% of the surveyed yields, and the 90% "
        f"intervals {scores['coverage90']:.0f}%.",
    ]
    if (skill := summarise(record, "region")["skill"].dropna().round(6)).any():
        sentences.append(f"It beat the trend in {(skill > 0).sum()} of {len(skill)} regions.")
    return sentences


def about_method(method: str, record: pd.DataFrame | None, tested: str, unit: YieldUnit) -> str:
    """A paragraph on the forecast, and one on the method's record."""
    past = (
        ["The method's record in past years is missing: there were no finished hindcasts."]
        if record is None
        else [tested, *about_record(record, unit)]
    )
    return f"Method: {method}. This forecast is fitted to earlier years only.\n{' '.join(past)}"


def _amount(kg_ha: float, unit: YieldUnit) -> str:
    return f"{kg_ha / unit.kg_ha:{unit.format}} {unit.name}"


def _relative(percent: float) -> str:
    if not round(percent):
        return "level with"
    return f"{abs(percent):.0f}% {'above' if percent > 0 else 'below'}"
