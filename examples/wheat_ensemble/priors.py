"""What is uncertain about each model, and the members drawn from that.

The ranges were chosen for the demo and adjusted after pilot runs. They come from no paper.
"""

from dataclasses import dataclass

import pandas as pd
from scipy.stats import qmc
from trials import Habit


@dataclass(frozen=True)
class Prior:
    ranges: dict[str, tuple[float, float]]
    """Uniform, by the model's own names for its parameters."""
    seed: int
    cultivar: str = ""
    """For DSSAT: the rows of its cultivar and ecotype files that give all other parameters."""
    ecotype: str = ""

    def draw(self, members: int) -> pd.DataFrame:
        """A Latin hypercube, a row a member."""
        unit = qmc.LatinHypercube(len(self.ranges), rng=self.seed).random(members)
        low, high = zip(*self.ranges.values(), strict=True)
        return pd.DataFrame(qmc.scale(unit, low, high), columns=list(self.ranges))


_SPRING_CANOPY = {"PHINT": (85, 115), "PARUE": (2.0, 2.6), "PARU2": (2.0, 2.6), "SLAS": (280, 350)}
_WINTER_CANOPY = {"PHINT": (85, 115), "PARUE": (2.3, 2.8), "PARU2": (2.3, 2.8), "SLAS": (380, 460)}
_CERES_GRAIN = {"P5": (450, 650), "G1": (18, 30), "G2": (35, 50)}
_NWHEAT_PHASES = {"P1": (380, 450), "P5": (520, 700)}
_NWHEAT_GROWTH = {"MXFIL": (1.6, 2.6), "SLAP1": (250, 350)}
# AMAXTB and SLATB are tables, which a member scales as a whole.
_WOFOST_GROWTH = {
    "SPAN": (27, 35),
    "TDWI": (100, 210),
    "RGRLAI": (0.007, 0.010),
    "AMAXTB": (0.85, 1.15),
    "SLATB": (0.85, 1.15),
}

TRAITS = pd.DataFrame(
    [
        ("CERES", "DSSAT", "radiation use", "simulated"),
        ("CROPSIM", "DSSAT", "radiation use", "simulated"),
        ("NWheat", "DSSAT", "radiation use", "simulated"),
        ("WOFOST", "Wageningen", "photosynthesis", "never short"),
    ],
    columns=["model", "family", "growth", "water and nitrogen"],
).set_index("model")

# fmt: off
PRIORS: dict[str, dict[Habit, Prior]] = {
    "CERES": {
        "spring": Prior(
            {"P1V": (0, 3), "P1D": (30, 70), "P1": (260, 400), "LAFV": (0.05, 0.15),
             **_CERES_GRAIN, **_SPRING_CANOPY},
            seed=0, cultivar="AW0071", ecotype="AZWH18",
        ),
        "winter": Prior(
            {"P1V": (35, 60), "P1D": (65, 100), **_CERES_GRAIN, **_WINTER_CANOPY},
            seed=0, cultivar="IB1015", ecotype="UKWH01",
        ),
    },
    "CROPSIM": {
        "spring": Prior(
            {"P1": (400, 560), "PPS1": (40, 80), "P8": (450, 650), "G#WTS": (18, 30),
             "GWTS": (35, 50), **_SPRING_CANOPY},
            seed=1, cultivar="DFAULT", ecotype="DFAULT",
        ),
        "winter": Prior(
            {"P1": (260, 400), "PPS1": (65, 100), "P8": (370, 570), "G#WTS": (14, 26),
             "GWTS": (35, 50), **_WINTER_CANOPY},
            seed=1, cultivar="IB0034", ecotype="UK0001",
        ),
    },
    "NWheat": {
        "spring": Prior(
            {"VSEN": (1, 2), "PPSEN": (1.2, 3), **_NWHEAT_PHASES, "PHINT": (95, 125),
             "GRNO": (20, 30), **_NWHEAT_GROWTH},
            seed=2, cultivar="AW0005", ecotype="IB0003",
        ),
        "winter": Prior(
            {"VSEN": (3, 4), "PPSEN": (3, 4.5), **_NWHEAT_PHASES, "PHINT": (85, 110),
             "GRNO": (24, 32), **_NWHEAT_GROWTH},
            seed=2, cultivar="IB0012", ecotype="IB0008",
        ),
    },
    "WOFOST": {
        "spring": Prior(
            {"TSUM1": (1050, 1450), "TSUM2": (750, 1000), "TSUMEM": (80, 150), **_WOFOST_GROWTH},
            seed=9,
        ),
        "winter": Prior({"TSUM1": (1000, 1300), "TSUM2": (750, 1000), **_WOFOST_GROWTH}, seed=9),
    },
}
# fmt: on
