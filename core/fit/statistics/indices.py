"""The registry of goodness-of-fit indices. A new index is one entry of `INDICES`.

The first nine are those of Saldaña-Villota and Cotes-Torres (2021). In the formulas s is
simulated, o observed and e = s − o; standard deviations divide by n.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from stook.core.model.arrays import Floats, Mask
from stook.core.model.errors import StookError
from stook.core.model.words import written

from .sums import Sets, Sums, sums


@dataclass(frozen=True)
class ZeroDenominator:
    """One way for an index to be undefined."""

    reason: str
    applies: Callable[[Sums], Mask]


_NO_PAIRS = ZeroDenominator("no observation has a simulated value", lambda t: t.n == 0)
_ONE_PAIR = ZeroDenominator("there is only one observation", lambda t: t.n == 1)
_FLAT_O = ZeroDenominator("the observations do not vary", lambda t: t.oo == 0)
_FLAT_S = ZeroDenominator("the simulated values do not vary", lambda t: t.ss == 0)
_ZERO_MEAN = ZeroDenominator("the observations average zero", lambda t: t.mean_o == 0)
_ALL_EQUAL = ZeroDenominator("all simulated and observed values are equal", lambda t: t.reach == 0)
_SPREAD = (_ONE_PAIR, _FLAT_O)

Kind = Literal["error", "signed", "agreement"]
_SIGNS: dict[Kind, str] = {
    "error": "lower is better",
    "signed": "positive is overestimation",
    "agreement": "higher is better",
}


@dataclass(frozen=True)
class Index:
    """One index of fit: how it is computed, read and judged."""

    label: str
    name: str
    formula: str
    compute: Callable[[Sums], Floats]
    kind: Kind
    """An error is 0 or more, an agreement is 1 or less, and a signed index lies either side."""
    best: float = 0
    unit: str = ""
    """With {} for the variable's unit."""
    undefined_if: tuple[ZeroDenominator, ...] = ()
    threshold: float | None = None
    """The convention for accepting a model."""
    floor: float = -np.inf
    """The least that an agreement can be."""
    sign: str = ""
    """How to read it, where its kind doesn't say."""
    leads: bool = False
    """Whether it gives the verdict, as the paper advises."""
    lenient: bool = False
    """Whether the paper found that it accepts plainly bad models."""
    absolute: bool = False
    """Whether it rests on absolute deviations from ō, which cost more to resample."""
    alias: str = ""
    """Another label that it is known by."""

    @property
    def convention(self) -> str:
        return self.sign or _SIGNS[self.kind]

    @property
    def bounds(self) -> tuple[float, float]:
        """The least and the most that the index can be."""
        if self.kind == "agreement":
            return self.floor, 1
        return (0 if self.kind == "error" else -np.inf), np.inf

    @property
    def has_unit(self) -> bool:
        """Whether it is in the variable's unit, and so means nothing for another variable."""
        return "{}" in self.unit

    def titled(self, unit: str) -> str:
        """The label with its unit, given the variable's, or else with its other label."""
        shown = self.unit.format(written(unit)) if unit or not self.has_unit else ""
        return f"{self.label} ({note})" if (note := shown or self.alias) else self.label

    def __call__(self, totals: Sums) -> Floats:
        """The index's values, with NaN where it is undefined."""
        with np.errstate(divide="ignore", invalid="ignore"):
            values = self.compute(totals)
        for zero in (_NO_PAIRS, *self.undefined_if):
            if (undefined := zero.applies(totals)).any():
                values = np.where(undefined, np.nan, values)
        return values

    def reasons(self, totals: Sums) -> NDArray[np.object_]:
        """Why the index is undefined; empty where it is defined."""
        zeros = (_NO_PAIRS, *self.undefined_if)
        first = np.select([zero.applies(totals) for zero in zeros], range(1, len(zeros) + 1))
        return np.take(np.array(["", *(zero.reason for zero in zeros)], dtype=object), first)

    def shortfall(self, values: Floats) -> Floats:
        """How far from the best value: what models are ranked by."""
        return np.asarray(np.abs(values - self.best))

    def accepts(self, values: Floats, threshold: float) -> Mask:
        # Rounding error must not reject a value that is exactly on the threshold.
        if self.kind == "agreement":
            return values >= threshold - 1e-12
        return self.shortfall(values) <= threshold * (1 + 1e-12)


def _rmse(t: Sums) -> Floats:
    return np.sqrt(t.ee / t.weight)


def _r(t: Sums) -> Floats:
    return np.clip(t.so / np.sqrt(t.ss * t.oo), -1, 1)


def _dr(t: Sums) -> Floats:
    a, b = t.abs_e, 2 * t.abs_o
    return np.where(a <= b, 1 - a / b, b / a - 1)


def _kge(t: Sums) -> Floats:
    misses = (_r(t) - 1) ** 2 + (np.sqrt(t.ss / t.oo) - 1) ** 2 + (t.mean_e / t.mean_o) ** 2
    return np.asarray(1 - np.sqrt(misses))


_agreement = functools.partial(Index, kind="agreement", best=1, threshold=0.8)
_error = functools.partial(Index, kind="error")

INDICES: dict[str, Index] = {
    "r2": _agreement(
        "R²",
        "Squared correlation",
        "r², with r Pearson's correlation of s and o",
        lambda t: _r(t) ** 2,
        undefined_if=(*_SPREAD, _FLAT_S),
        floor=0,
        lenient=True,
    ),
    "me": Index("ME", "Mean error", "Σe / n", lambda t: t.mean_e, "signed", unit="{}"),
    "rmse": _error("RMSE", "Root mean square error", "√(Σe² / n)", _rmse, unit="{}", leads=True),
    "rrmse": Index(
        "rRMSE",
        "Relative RMSE",
        "100 RMSE / |ō|",
        lambda t: 100 * _rmse(t) / np.abs(t.mean_o),
        "error",
        unit="%",
        undefined_if=(_ZERO_MEAN,),
        threshold=10,
        leads=True,
    ),
    "ef": _agreement(
        "EF",
        "Nash–Sutcliffe efficiency (NSE)",
        "1 − Σe² / Σ(o − ō)²",
        lambda t: 1 - t.ee / t.oo,
        alias="NSE",
        undefined_if=_SPREAD,
    ),
    "d": _agreement(
        "d",
        "Index of agreement",
        "1 − Σe² / Σ(|s − ō| + |o − ō|)²",
        lambda t: np.maximum(1 - t.ee / t.reach2, 0),
        absolute=True,
        undefined_if=(_ALL_EQUAL,),
        floor=0,
        lenient=True,
    ),
    "ef1": _agreement(
        "EF₁",
        "Modified efficiency",
        "1 − Σ|e| / Σ|o − ō|",
        lambda t: 1 - t.abs_e / t.abs_o,
        absolute=True,
        undefined_if=_SPREAD,
    ),
    "d1": _agreement(
        "d₁",
        "Modified index of agreement",
        "1 − Σ|e| / Σ(|s − ō| + |o − ō|)",
        lambda t: np.maximum(1 - t.abs_e / t.reach, 0),
        absolute=True,
        undefined_if=(_ALL_EQUAL,),
        floor=0,
    ),
    "dr": _agreement(
        "d₁′",
        "Refined index of agreement",
        "1 − q if q ≤ 1, else 1/q − 1; q = Σ|e| / 2Σ|o − ō|",
        _dr,
        absolute=True,
        undefined_if=(_ALL_EQUAL,),
        floor=-1,
        lenient=True,
    ),
    "mae": _error(
        "MAE", "Mean absolute error", "Σ|e| / n", lambda t: t.abs_e / t.weight, unit="{}"
    ),
    "pbias": Index(
        "Bias",
        "Percent bias",
        "100 ME / |ō|",
        lambda t: 100 * t.mean_e / np.abs(t.mean_o),
        "signed",
        unit="%",
        undefined_if=(_ZERO_MEAN,),
        threshold=10,
    ),
    "kge": _agreement(
        "KGE",
        "Kling–Gupta efficiency (2009)",
        "1 − √((r − 1)² + (sd(s)/sd(o) − 1)² + (s̄/ō − 1)²)",
        _kge,
        undefined_if=(*_SPREAD, _FLAT_S, _ZERO_MEAN),
    ),
    "ccc": _agreement(
        "CCC",
        "Lin's concordance",
        "2 cov(s, o) / (sd(s)² + sd(o)² + ME²)",
        lambda t: np.minimum(2 * t.so / (t.ss + t.oo + t.weight * t.mean_e**2), 1),
        undefined_if=(_ALL_EQUAL,),
        floor=-1,
    ),
    "slope": Index(
        "Slope",
        "Slope of s on o",
        "cov(s, o) / sd(o)²",
        lambda t: t.so / t.oo,
        "signed",
        best=1,
        undefined_if=_SPREAD,
        sign="below 1 responds too weakly",
    ),
    "intercept": Index(
        "Intercept",
        "Intercept of s on o",
        "s̄ − slope × ō",
        lambda t: t.mean_s - t.so / t.oo * t.mean_o,
        "signed",
        unit="{}",
        undefined_if=_SPREAD,
        sign="positive is too high near 0",
    ),
    "mse_bias": _error(
        "MSE: bias", "MSE from bias", "ME²", lambda t: t.mean_e**2, unit="{}, squared"
    ),
    "mse_spread": _error(
        "MSE: spread",
        "MSE from unequal spread",
        "(sd(s) − sd(o))²",
        lambda t: (np.sqrt(t.ss) - np.sqrt(t.oo)) ** 2 / t.weight,
        unit="{}, squared",
    ),
    "mse_correlation": _error(
        "MSE: correlation",
        "MSE from lack of correlation",
        "2 sd(s) sd(o) (1 − r)",
        lambda t: np.maximum(2 * (np.sqrt(t.ss * t.oo) - t.so) / t.weight, 0),
        unit="{}, squared",
    ),
}


def fit_indices(simulated: ArrayLike, observed: ArrayLike) -> dict[str, Floats]:
    """Every index of fit of some simulations, after Saldaña-Villota and Cotes-Torres (2021).

    The formulas are in `INDICES`, and in docs/fit-and-ensemble.md.

    Args:
        simulated: (pairs,), or (pairs, members) to score each member alone.
        observed: (pairs,). A pair with a NaN is skipped.

    Returns:
        Each index by its name, such as "rmse", with a value a member; NaN where it is undefined.

    >>> found = fit_indices([[2, 1], [3, 2], [4, 3]], [1, 2, 3])
    >>> found["rmse"].tolist(), found["r2"].tolist()
    ([1.0, 0.0], [1.0, 1.0])
    """
    s, o = np.asarray(simulated, dtype=float), np.array(observed, dtype=float)
    if o.ndim != 1 or s.shape[:1] != o.shape or o.size == 0:
        raise StookError(
            f"Simulations shaped {s.shape} do not pair with observations shaped {o.shape}: "
            "give one row for each observation."
        )
    rows = np.flatnonzero(~np.isnan(o))
    totals = sums(s.reshape(len(o), -1), o, Sets(rows, np.array([0, len(rows)])))
    return {key: index(totals).reshape(s.shape[1:]) for key, index in INDICES.items()}
