"""Days that a weather record lacks: what stands in for them, and how many there are.

A stand-in is a value, or a mean of values, of that day or earlier ones. So it lies within the
range of what is known, and no week's indices know of a later week.
"""

import pandas as pd

from stook.core.model.panels.months import week_words
from stook.core.model.panels.seasons import Season, season_weeks

MEASURED = ["tmin", "tmax", "rain"]
_BRIDGED_DAYS = 3
_RECENT_DAYS = 30


def filled(days: pd.DataFrame, recent_mean: bool = False) -> pd.DataFrame:
    """One variable of one region, with a row a day and a column a station, and its gaps filled.

    A day takes the mean of the other stations. Failing that, the first three days of a gap take
    the day before it or, with `recent_mean`, the mean of the month before. The rest take what has
    been usual in that week of the year, and stay NaN if that is unknown too.
    """
    if days.notna().all(axis=None):
        return days
    known = days.mean(axis=1)
    recent = known.ffill(limit=_BRIDGED_DAYS)
    if recent_mean:
        recent = known.rolling(_RECENT_DAYS, min_periods=1).mean().where(recent.notna())
    so_far = pd.DataFrame({"total": known.fillna(0), "count": known.notna()})
    so_far = so_far.groupby(pd.DatetimeIndex(days.index).day_of_year // 7).cumsum()
    stand_ins = known.fillna(recent).fillna(so_far["total"] / so_far["count"])
    return days.where(days.notna(), stand_ins.to_numpy()[:, None].repeat(days.shape[1], axis=1))


def count_missing(daily: pd.DataFrame, season: Season) -> pd.DataFrame:
    """region, year, week, days and missing, for the season's weeks; empty if none is missing.

    A station's days run from its first measurement to its last. One is missing if it lacks
    something that the station measures, which for many is only rain, or only temperature.
    """
    measured = daily.dropna(subset=MEASURED, how="all")
    counts = []
    for (region, _), own in measured.groupby(["region", "station"], observed=True):
        dates = pd.date_range(own["date"].min(), own["date"].max())
        taken = [name for name in MEASURED if own[name].notna().any()]
        missing = ~dates.isin(own.dropna(subset=taken)["date"])
        days = season_weeks(dates, season).assign(days=1, missing=missing)
        days = days[days["week"].between(*season)].groupby(["year", "week"], as_index=False)
        counts.append(days[["days", "missing"]].sum().assign(region=region))
    if not any(own["missing"].any() for own in counts):
        return pd.DataFrame()
    return pd.concat(counts).groupby(["region", "year", "week"], as_index=False).sum()


def about_missing(counts: pd.DataFrame, year: int | None = None, week: int = 53) -> list[str]:
    """A note on how much weather is missing: of all of it, or of what one forecast rests on."""
    if counts.empty:
        return []
    parts = {"the growing seasons": counts}
    if year is not None:
        now = counts[(counts["year"] == year) & (counts["week"] <= week)]
        earlier = counts[counts["year"] < year]
        parts = {f"{year} up to {week_words(week)}": now, "earlier seasons": earlier}
    shares = [_share_missing(name, own) for name, own in parts.items() if own["missing"].any()]
    how = "Other stations, or earlier days, stand in for a missing day."
    return [" ".join([*shares, how])] if shares else []


def _share_missing(period: str, counts: pd.DataFrame) -> str:
    missing, days = counts[["missing", "days"]].sum()
    regions = counts.groupby("region")[["missing", "days"]].sum()
    shares = 100 * regions["missing"] / regions["days"]
    return (
        f"In {period}, rain or temperature is missing on {missing:,} of {days:,} station-days "
        f'({percent(100 * missing / days)}), most in region "{shares.idxmax()}" '
        f"({percent(shares.max())})."
    )


def percent(share: float) -> str:
    """A percentage as text, in which a trace does not round to nothing.

    >>> [percent(share) for share in (0.02, 2.04, 37.5, 100)]
    ['under 0.1%', '2.0%', '37.5%', '100.0%']
    """
    return "under 0.1%" if share < 0.1 else f"{share:.1f}%"
