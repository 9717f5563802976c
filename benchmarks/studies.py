"""Generated studies of the sizes that the benchmarks use."""

import numpy as np
import pandas as pd

from stook.core.model.block import END, Block, Variable
from stook.core.model.design import Design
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
