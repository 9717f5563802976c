"""Generated studies of the sizes that the benchmarks use."""

import numpy as np
import pandas as pd

from stook.core.model.block import END, Block, Variable
from stook.core.model.studies.design import Design
from stook.core.storage.study import write_study

SIZES = {  # models, cases, members, days
    "tiny": (2, 3, 1, 20),
    "paper scale": (3, 14, 10_000, 280),
    "50 models": (50, 30, 20, 200),
    "5,000 cases": (10, 5_000, 1, 30),
}


def generate(folder, models, cases, members, days):
    """Yield, and daily LAI and biomass, with observations of each."""
    names, first = tuple(f"Model {m + 1}" for m in range(models)), 18_200
    ids = np.array([str(m) for m in range(members)] * models, dtype=object)
    season = np.linspace(0, 1, days)[:, None]

    def values(variable, case, runs):
        rng = np.random.default_rng(case)
        vigour = rng.lognormal(rng.normal(0, 0.15, models).repeat(members)[:runs], 0.12)
        peak = rng.normal(0.6, 0.04, runs)
        if variable == "yield":
            return (6 + case % 4) * vigour[None]
        if variable == "lai":
            return 5 * vigour * np.exp(-(((season - peak) / 0.2) ** 2))
        return 16 * vigour / (1 + np.exp((peak - season) * 12))

    def blocks(variable):
        times = np.array([END] if variable == "yield" else first + np.arange(days), np.int32)
        for case in range(cases):
            simulated = values(variable, case, models * members).round(3)
            yield Block(
                np.full(len(times), case), times, names, np.full(models, members), ids, simulated
            )

    variables = [
        Variable("yield", "t/ha", None, True, "keep"),
        Variable("lai", "m2/m2", "date", False, "zero"),
        Variable("biomass", "t/ha", "date", False, "keep"),
    ]
    rng = np.random.default_rng(0)
    seen = [
        (
            f"Site {case + 1}",
            v.name,
            first + step if v.clock else END,
            x * rng.lognormal(0, 0.15),
            v.unit,
            v.clock or "",
        )
        for v in variables
        for case in range(cases)
        for step, x in list(enumerate(values(v.name, case, 1)[:, 0]))[:: max(days // 10, 7)]
    ]
    observations = pd.DataFrame(
        seen, columns=["case", "variable", "time", "value", "unit", "clock"]
    )
    design = Design.of_labels(f"Site {case + 1}" for case in range(cases))
    return write_study(folder, ((v, blocks(v.name)) for v in variables), observations, design)


def wide_study(folder, models=12, cells=67_000, years=30):
    """One run of each model, and an observation, in every land cell of a half-degree grid."""
    rng = np.random.default_rng(0)
    row, column = np.divmod(np.sort(rng.choice(280 * 720, cells, replace=False)), 720)
    cases = pd.DataFrame(
        {
            "year": np.repeat(1981 + np.arange(years), cells),
            "latitude": np.tile(row / 2 - 55.75, years),
            "longitude": np.tile(column / 2 - 179.75, years),
        },
        dtype="category",
    )
    truth = (4 + 2.5 * np.sin(row / 40 + column / 90)) * rng.lognormal(0, 0.15, (years, cells))
    names, ids = tuple(f"Model {m + 1}" for m in range(models)), np.full(models, "", object)

    def block(year):
        errors = rng.lognormal(np.linspace(-0.2, 0.2, models), 0.15, (cells, models))
        values = (truth[year, :, None] * errors).astype(np.float32)
        case = year * cells + np.arange(cells)
        return Block(case, np.full(cells, END), names, np.ones(models, int), ids, values)

    seen = pd.DataFrame({"case": cases.index, "time": END, "value": truth.ravel()})
    seen = seen.assign(variable=pd.Categorical(["yield"]).repeat(len(seen)))
    simulations = [(Variable("yield", "t/ha"), map(block, range(years)))]
    return write_study(folder, simulations, seen, Design(cases))
