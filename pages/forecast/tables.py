"""The Forecast page's tables of totals and of regions."""

from dataclasses import replace

import pandas as pd

from stook.components.selection import link
from stook.components.text.forecast_findings import about_share, about_threshold, is_partial
from stook.components.ui.elements import Heading, Table

from .header import ChosenForecast
from .map import FEW_SURVEYS


def totals(forecast: ChosenForecast) -> list[Table]:
    """Yield in each of the season's forecasts so far; production, if known, in the chosen one."""
    scope, rows = forecast.scope, forecast.totals
    latest = rows[rows["week"] == scope.week]
    shares = [
        f"{name} {about_share(share)}" for name, share in _partly_surveyed(latest, "").items()
    ]
    covered = f" The survey and the departure cover only part of the area: {', '.join(shares)}."
    covered = covered if shares else ""
    yields = Table(
        "totals",
        "Yield of the provinces and the whole area",
        "Totals add up whole possible harvests, so their intervals allow for regions erring "
        "together. Each region counts by its last known area. The departure is the forecast over "
        "the survey, less 100%, on the surveyed regions.",
        rows,
        caption=f"{scope.subject}.{covered}",
    )
    tables = [_with_columns(yields, "", "Yield", scope.unit.format)]
    if len(known := latest.dropna(subset="production_mean")):
        areas = " The survey has the year's own areas, so departures differ from those of yield."
        areas *= bool(known["production_observed"].notna().any())
        harvest = Table(
            "production",
            "Production",
            "Yield times each region's last known area. The intervals are those of the yield: "
            "they don't allow for more or less being sown, or for fields left unharvested.",
            known.filter(regex="^(total|year|week|forecast|area_ha|surveyed_percent|production_)"),
            caption=f"{scope.subject}, if the areas are as they were last known.{areas}{covered}",
            about={"unit": known["production_unit"].iloc[0]},
        )
        form = ",.1f" if known["production_mean"].max() < 5000 else ",.0f"
        tables.append(_with_columns(harvest, "production_", "Production", form))
    return tables


def _partly_surveyed(rows: pd.DataFrame, prefix: str) -> pd.Series:
    """By total, the percent of its area that its survey covers, where that is not all."""
    shares = rows.dropna(subset=f"{prefix}observed").set_index("total")["surveyed_percent"]
    return shares[shares.map(is_partial).astype(bool)]


def _with_columns(table: Table, prefix: str, quantity: str, form: str) -> Table:
    """A table of totals with its intervals and headings, for the columns that have `prefix`."""
    rows = table.frame.copy()
    headings = {
        "total": Heading("Area"),
        **({} if prefix else {"forecast": Heading("Forecast")}),  # production has only one
        f"{prefix}mean": Heading(f"{quantity} ({rows[f'{prefix}unit'].iloc[0]})", form),
    }
    for level, low, high in ((80, "q10", "q90"), (90, "q05", "q95")):
        rows[f"{prefix}interval_{level}"] = _between(rows[prefix + low], rows[prefix + high], form)
        headings[f"{prefix}interval_{level}"] = Heading(f"{level}% interval")
    if len(_partly_surveyed(rows, prefix)):
        tip = "The forecast for the regions that were surveyed, which the departure compares"
        headings[f"{prefix}mean_where_surveyed"] = Heading("Forecast where surveyed", form, tip)
    if rows[f"{prefix}observed"].notna().any():
        headings[f"{prefix}observed"] = Heading("Survey", form)
        headings[f"{prefix}departure_percent"] = Heading("Departure (%)", "+z.1f")
    whole = (rows["total"] == rows["total"].iloc[0]).tolist()
    return replace(table, frame=rows, headings=headings, marked=whole)


def regions(forecast: ChosenForecast) -> Table:
    scope, unit = forecast.scope, forecast.scope.unit
    poor = about_threshold(forecast.threshold, unit)
    rows = unit.convert(forecast.table).replace({"province": {"": None}})
    rows["interval_80"] = _between(rows["q10"], rows["q90"], unit.format)
    headings = {
        "name": Heading("Region"),
        "province": Heading("Province"),
        "mean": Heading(f"Yield ({unit.name})", unit.format),
        "interval_80": Heading("80% interval"),
        "last_known_area_ha": Heading("Area (ha)", ",.0f", "The last known, which totals weigh by"),
        "percent_of_mean": Heading("% of 5-year mean", ".0f"),
        "change": Heading("Change", f"+z{unit.format}"),
        "chance_below_percent": Heading("% chance poor", ".0f"),
        "observed": Heading("Survey", unit.format),
        "departure_percent": Heading("Departure (%)", "+z.1f"),
    }
    dashes = f" Regions with {FEW_SURVEYS} have no five-year mean." * rows["five_year_mean"].hasnans
    return Table(
        "regions",
        "Every region",
        f"The change is since the monthly forecast before this one.{dashes} "
        "Click a row to see its region.",
        rows,
        {name: heading for name, heading in headings.items() if rows[name].notna().any()},
        [link(region=region) for region in rows["region"]],
        caption=f"{scope.subject}. A poor yield is one below {poor}.",
    )


def _between(lows: pd.Series, highs: pd.Series, form: str) -> list[str]:
    return [f"{low:{form}}–{high:{form}}" for low, high in zip(lows, highs, strict=True)]
