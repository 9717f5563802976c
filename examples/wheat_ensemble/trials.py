"""The field trials: what was sown where, the weather, and what was measured.

To simulate your own, return them from `load`. Nothing else knows where they come from.
"""

import datetime as dt
import importlib.util
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import pandas as pd

Habit = Literal["spring", "winter"]
DAY = dt.timedelta(days=1)


@dataclass(frozen=True)
class Trial:
    site: str
    year: int
    habit: Habit
    sowing: dt.date
    latitude: float
    longitude: float
    plants: int
    """Per m²."""
    nitrogen: dict[int, int]
    """kg N/ha, by days after sowing."""
    weather: pd.DataFrame
    """By date: srad (MJ/m²), tmax and tmin (°C), rain (mm)."""
    observations: pd.DataFrame
    """variable, date (empty at the end of the season), value."""
    warming: int = 0
    """°C added to the measured weather."""

    @property
    def case(self) -> str:
        return f"{self.site} {self.year}" + (f" {self.warming:+} °C" if self.warming else "")

    def warmed(self, degrees: int) -> "Trial":
        """The same trial with every day and night warmer. Rain, sun and sowing stay the same."""
        hotter = {name: self.weather[name] + degrees for name in ("tmax", "tmin")}
        return replace(self, weather=self.weather.assign(**hotter), warming=degrees)


def package_folder(name: str) -> Path:
    """Where a package's files are, without importing it."""
    spec = importlib.util.find_spec(name)
    if spec is None or spec.origin is None:
        raise SystemExit(f"{name} is not installed. README.md in this folder says how.")
    return Path(spec.origin).parent


def load() -> list[Trial]:
    return [*_cimmyt(), _stics()]


def _cimmyt() -> list[Trial]:
    """CIMMYT's trials at Ludhiana and Pusa. Plant density and nitrogen are assumed."""
    folder = package_folder("pywheat") / "data" / "example"
    weather = pd.read_csv(folder / "Meteo_data_Final_20221219.csv")
    weather.index = pd.to_datetime(weather[["Year", "Month", "Day"]])
    names = {
        "Shortwave Radiation [MJ/m2/d]": "srad",
        "TemperatureMax [C]": "tmax",
        "TemperatureMin [C]": "tmin",
        "Precipitation [mm/d]": "rain",
    }
    plots = pd.read_csv(folder / "Pheno_Ave_Final_20221219.csv", parse_dates=["SowingDateQC"])
    plots = plots[plots["loc_code"].isin(["LDH-NS", "PUS-NS"]) & plots["cycle"].between(2015, 2021)]
    trials = []
    for plot in plots.itertuples():
        local = weather[weather["location"] == plot.location].rename(columns=names)
        measured = {"yield": round(plot.ObsYield, 3), "days to maturity": plot.Days_To_Maturity}
        trials.append(
            Trial(
                site=plot.location,
                year=plot.cycle,
                habit="spring",
                sowing=plot.SowingDateQC.date(),
                latitude=plot.lat,
                longitude=plot.lon,
                plants=250,
                nitrogen={0: 50, 21: 50, 45: 50},
                weather=local.loc[plot.SowingDateQC - 5 * DAY : plot.SowingDateQC + 230 * DAY],
                observations=pd.DataFrame(measured.items(), columns=["variable", "value"]),
            )
        )
    return trials


def _stics() -> Trial:
    """The STICS team's winter wheat example. Nitrogen is assumed."""
    folder = package_folder("pystics") / "parametrization_files" / "example"
    columns = {1: "year", 2: "month", 3: "day", 5: "tmin", 6: "tmax", 7: "srad", 9: "rain"}
    weather = pd.concat(
        pd.read_csv(folder / f"climblej.{year}", sep=r"\s+", header=None) for year in (1994, 1995)
    ).rename(columns=columns)
    weather.index = pd.to_datetime(weather[["year", "month", "day"]])
    samples = pd.read_csv(folder / "wheat.obs", sep=";", skipinitialspace=True).rename(
        columns={"ian": "year", "mo": "month", "jo": "day", "lai(n)": "lai", "masec(n)": "biomass"}
    )
    samples["date"] = pd.to_datetime(samples[["year", "month", "day"]]).dt.date
    measured = samples.melt("date", ["lai", "biomass"])
    sowing = pd.Timestamp(1994, 10, 24)
    return Trial(
        site="STICS example",
        year=1995,
        habit="winter",
        sowing=sowing.date(),
        latitude=48.0,
        longitude=0.0,
        plants=311,
        nitrogen={120: 60, 150: 120, 185: 120},
        weather=weather.loc[sowing - 5 * DAY : sowing + 360 * DAY],
        observations=measured[measured["value"] > -999],
    )
