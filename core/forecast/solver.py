"""The quick fit: exact linear algebra given the terms' sds, and Newton's method for those.

The covariance of the known region-years is K = B + ΦΦᵀ. B has one dense block a patch and holds
only cells that have a yield, so gaps cost nothing. Φ holds the shared terms' features, and
enters by Woodbury's identity. No matrix of all cells by all cells is ever formed.
"""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import get_args

import numpy as np

from ..arrays import Floats, Ints
from ..work import LOCAL, Work
from .draws import mirrored_normals
from .model import Model, Patch, Scope

LEAST_NOISE = 1e-4
"""A variance that keeps the algebra sound where the terms explain the yields exactly."""
_MOST_STEPS = 30
_LONGEST_STEP = 1.0
_TOLERANCE = 0.5
"""In log density: far inside the posterior's own spread."""
_DOUBTING_STEPS = 4
_OUTLYING = 4


@dataclass(frozen=True)
class Design:
    """A model's features, side by side for each scope."""

    model: Model
    features: dict[Scope, Floats]
    owners: dict[Scope, Floats]
    """(columns, terms): 1 where the column belongs to the term."""
    doubts: Floats
    """(years, regions): a fixed variance added to yields that look wrong."""

    @classmethod
    def of(cls, model: Model) -> "Design":
        features, owners = {}, {}
        for scope in get_args(Scope):
            own = {k: t.features for k, t in enumerate(model.terms) if t.scope == scope}
            features[scope] = np.concatenate(list(own.values()), axis=-1)
            widths = [part.shape[-1] for part in own.values()]
            owners[scope] = np.eye(len(model.terms))[np.repeat(list(own), widths)]
        return cls(model, features, owners, np.zeros_like(model.response))

    def cells(self, patch: Patch, years: Ints, places: Ints, log_sds: Floats) -> "_Cells":
        at, sds = (years, patch.regions[places]), np.exp(log_sds)
        shared, car, cell = (f[at] * (self.owners[s] @ sds) for s, f in self.features.items())
        return _Cells(patch, at, places, shared, car, cell**2)


@dataclass(frozen=True)
class _Cells:
    """Some region-years of one patch, with their features multiplied by the terms' sds."""

    patch: Patch
    at: tuple[Ints, Ints]
    places: Ints
    """Each one's region, by its position in the patch."""
    shared: Floats
    car: Floats
    noise: Floats
    """Variances, a column a feature."""

    def links(self, other: "_Cells") -> Floats:
        """The CAR covariance between these cells' regions and the other's."""
        return self.patch.car.take(other.places, axis=1)[self.places]

    def covariance(self, other: "_Cells") -> Floats:
        """Of all terms but the shared ones."""
        total = self.car @ other.car.T
        total *= self.links(other)
        if other is self:
            total[np.diag_indices_from(total)] += self.noise.sum(axis=1) + LEAST_NOISE
        return total

    def weights(self, pull: Floats) -> Floats:
        """(regions, columns): the posterior mean of the `car` weights, given `pull` = K⁻¹y."""
        return self.patch.car[:, self.places] @ (self.car * pull[:, None])


class Posterior:
    """The Gaussian posterior of all weights, given the terms' sds. Lists have an item a patch."""

    def __init__(self, design: Design, log_sds: Floats) -> None:
        self.design, self.log_sds, model = design, log_sds, design.model
        self.known: list[_Cells] = []
        self.inverses: list[Floats] = []
        """B⁻¹."""
        self.through: list[Floats] = []
        """B⁻¹Φ."""
        precision, log_det = np.zeros((len(design.owners["shared"]),) * 2), 0.0
        for patch in model.patches:
            years, places = np.nonzero(np.isfinite(model.response[:, patch.regions]))
            self.known.append(cells := design.cells(patch, years, places, log_sds))
            root = _inverse_root(cells.covariance(cells), design.doubts[cells.at])
            self.inverses.append(root @ root.T)
            self.through.append(self.inverses[-1] @ cells.shared)
            precision += cells.shared.T @ self.through[-1]
            log_det -= 2 * np.log(root.diagonal()).sum()
        self.shared_root = _inverse_root(precision, 1)
        """Times its transpose, the covariance of the shared weights."""
        log_det -= 2 * np.log(self.shared_root.diagonal()).sum()

        responses = [model.response[cells.at] for cells in self.known]
        self.pulls, self.shared_mean = self._solve(responses)
        misfit = np.concatenate(responses) @ np.concatenate(self.pulls)
        self.log_likelihood = -0.5 * float(misfit + log_det)
        """With the weights integrated out, up to a constant."""
        self.log_density = self.log_likelihood + model.prior.log_density(log_sds)

    def _solve(self, vectors: Sequence[Floats]) -> tuple[list[Floats], Floats]:
        """K⁻¹v, and ΦᵀK⁻¹v."""
        reach = sum(u.T @ v for u, v in zip(self.through, vectors, strict=True))
        shared = self.shared_root @ (self.shared_root.T @ np.asarray(reach))
        blocks = zip(self.inverses, self.through, vectors, strict=True)
        return [b @ v - u @ shared for b, u, v in blocks], shared

    @functools.cached_property
    def _halves(self) -> list[Floats]:
        """H, where K⁻¹ = B⁻¹ − HHᵀ."""
        return [through @ self.shared_root for through in self.through]

    def slope_and_curvature(self) -> tuple[Floats, Floats]:
        """Of `log_likelihood` in the log sds; the curvature is the average information.

        With Kₖ the k-th term's share of K and α = K⁻¹y, the slope is αᵀKₖα − tr(K⁻¹Kₖ) and the
        curvature 2 αᵀKⱼK⁻¹Kₖα (Gilmour, Thompson and Cullis 1995).
        """
        owners = self.design.owners
        traces = (1 - (self.shared_root**2).sum(axis=1)) @ owners["shared"]
        shares: list[Floats] = []
        blocks = zip(self.known, self.pulls, self.inverses, self._halves, strict=True)
        for cells, pull, inverse, half in blocks:
            precision, noise = inverse - half @ half.T, cells.noise @ owners["cell"]
            traces += precision.diagonal() @ noise
            precision *= cells.links(cells)
            traces += (cells.car * (precision @ cells.car)).sum(axis=0) @ owners["car"]
            shares.append(
                cells.shared @ (self.shared_mean[:, None] * owners["shared"])
                + cells.car * cells.weights(pull)[cells.places] @ owners["car"]
                + noise * pull[:, None]
            )
        stacked = np.concatenate(shares)
        slope = np.concatenate(self.pulls) @ stacked - traces
        return slope, 2 * stacked.T @ np.concatenate(self._solve(shares)[0])

    def doubts(self) -> Floats:
        """The extra variance that brings each outlying yield back to `_OUTLYING` sds.

        A yield is compared with its prediction from all the others, its neighbours' included.
        """
        doubts = self.design.doubts.copy()
        blocks = zip(self.known, self.pulls, self.inverses, self._halves, strict=True)
        for cells, pull, inverse, half in blocks:
            precision = inverse.diagonal() - (half**2).sum(axis=1)
            error, variance = pull / precision, 1 / precision - doubts[cells.at]
            doubts[cells.at] = np.maximum((error / _OUTLYING) ** 2 - variance, 0)
        return doubts

    def _year(self, patch: Patch, year: int) -> _Cells:
        places = np.arange(len(patch.regions))
        return self.design.cells(patch, np.full_like(places, year), places, self.log_sds)

    def mean(self, year: int) -> Floats:
        """Each region's expected response in a year that has none."""
        mean = np.empty(self.design.model.response.shape[1])
        for known, pull in zip(self.known, self.pulls, strict=True):
            cells = self._year(known.patch, year)
            local = (cells.car * known.weights(pull)).sum(axis=1)
            mean[known.patch.regions] = cells.shared @ self.shared_mean + local
        return mean

    def errors(self, year: int, size: int, rng: np.random.Generator) -> Floats:
        """(size, regions) joint draws about `mean`. Given the shared weights, patches are apart."""
        shared = mirrored_normals(size, len(self.shared_root), rng)
        errors = np.empty((size, self.design.model.response.shape[1]))
        for known, inverse, through in zip(self.known, self.inverses, self.through, strict=True):
            cells = self._year(known.patch, year)
            cross = cells.covariance(known)
            local = np.linalg.cholesky(cells.covariance(cells) - cross @ inverse @ cross.T)
            reach = (cells.shared - cross @ through) @ self.shared_root
            own = mirrored_normals(size, len(local), rng)
            errors[:, known.patch.regions] = shared @ reach.T + own @ local.T
        return errors


def fit(model: Model, work: Work = LOCAL) -> Posterior:
    """Climb to the mode of the log sds. The first steps also settle which yields to doubt."""
    prior = model.prior
    best = Posterior(Design.of(model), prior.mean)
    for done in range(_MOST_STEPS):
        work.progress("Fitting", 1 - 0.7**done)
        slope, curvature = best.slope_and_curvature()
        slope += prior.precision @ (prior.mean - best.log_sds)
        step = np.linalg.solve(curvature + prior.precision, slope)
        step /= max(1, np.abs(step).max() / _LONGEST_STEP)
        if done < _DOUBTING_STEPS:
            best = Posterior(replace(best.design, doubts=best.doubts()), best.log_sds + step)
        elif better := _higher(best, step, float(slope @ step)):
            best = better
        else:
            break
    return best


def _higher(start: Posterior, step: Floats, promise: float) -> Posterior | None:
    """Shorten the step until it gains, or promises too little."""
    while promise > _TOLERANCE:
        trial = Posterior(start.design, start.log_sds + step)
        if trial.log_density > start.log_density:
            return trial
        step, promise = step / 3, promise / 3
    return None


def _inverse_root(matrix: Floats, diagonal: Floats | float) -> Floats:
    """Triangular U with UUᵀ = (matrix + diagonal)⁻¹. Spoils the matrix."""
    matrix[np.diag_indices_from(matrix)] += diagonal
    root = np.linalg.cholesky(matrix)
    _invert_triangle(root)
    return root.T


def _invert_triangle(lower: Floats) -> None:
    """In place, by halves. SciPy's routine holds the GIL, which would make folds take turns."""
    half = len(lower) // 2
    if half < 32:
        lower[:] = np.linalg.inv(lower)
        return
    first, corner, second = lower[:half, :half], lower[half:, :half], lower[half:, half:]
    _invert_triangle(first)
    _invert_triangle(second)
    corner[:] = -(second @ corner) @ first
