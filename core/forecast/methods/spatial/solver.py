"""The quick fit: exact linear algebra given the terms' sds, and Newton's method for those.

The covariance of the known region-years is K = B + ΦΦᵀ. B has one dense block a group and holds
only cells that have a yield, so gaps cost nothing. Φ holds the shared terms' features, and
enters by Woodbury's identity. No matrix of all cells by all cells is ever formed.
"""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar, get_args

import numpy as np

from stook.core.compute.kernel import in_slices
from stook.core.compute.work import LOCAL, Work
from stook.core.forecast.methods.draws import mirrored_normals
from stook.core.model.arrays import Floats, Ints

from .hierarchy import HierarchicalModel, RegionGroup, Sharing

T = TypeVar("T")
R = TypeVar("R")

LEAST_NOISE = 1e-4
"""A variance that keeps the algebra sound where the terms explain the yields exactly."""
_FEWEST_STEPS, _MOST_STEPS = 2, 20
_TOLERANCE = 2
"""Twice the log density still to gain: far inside the posterior's own spread."""
_OUTLYING = 3


@dataclass(frozen=True)
class Design:
    """A model's features, side by side for each kind of sharing."""

    model: HierarchicalModel
    features: dict[Sharing, Floats]
    owners: dict[Sharing, Floats]
    """(columns, terms): 1 where the column belongs to the term."""
    outlier_variance: Floats
    """(years, regions): a fixed variance added to yields that look wrong."""

    @classmethod
    def of(cls, model: HierarchicalModel) -> "Design":
        features, owners = {}, {}
        for sharing in get_args(Sharing):
            own = {k: t.features for k, t in enumerate(model.terms) if t.sharing == sharing}
            features[sharing] = np.concatenate(list(own.values()), axis=-1)
            widths = [part.shape[-1] for part in own.values()]
            owners[sharing] = np.eye(len(model.terms))[np.repeat(list(own), widths)]
        return cls(model, features, owners, np.zeros_like(model.response))

    def cells(self, group: RegionGroup, years: Ints, places: Ints, log_sds: Floats) -> "_Cells":
        at, sds = (years, group.regions[places]), np.exp(log_sds)
        shared, car, cell = (f[at] * (self.owners[s] @ sds) for s, f in self.features.items())
        return _Cells(group, at, places, shared, car, cell**2)


@dataclass(frozen=True)
class _Cells:
    """Some region-years of one group, with their features multiplied by the terms' sds."""

    group: RegionGroup
    at: tuple[Ints, Ints]
    places: Ints
    """Each one's region, by its position in the group."""
    shared: Floats
    car: Floats
    noise: Floats
    """Variances, a column a feature."""

    def links(self, other: "_Cells") -> Floats:
        """The CAR covariance between these cells' regions and the other's."""
        return self.group.car.take(other.places, axis=1)[self.places]

    def covariance(self, other: "_Cells") -> Floats:
        """The covariance of these cells with the other's, from all terms but the shared ones."""
        total = self.car @ other.car.T
        total *= self.links(other)
        if other is self:
            total[np.diag_indices_from(total)] += self.noise.sum(axis=1) + LEAST_NOISE
        return total

    def weights(self, pull: Floats) -> Floats:
        """(regions, columns): the posterior mean of the `car` weights, given `pull` = K⁻¹y."""
        return self.group.car[:, self.places] @ (self.car * pull[:, None])


@dataclass(frozen=True)
class _Block:
    """The known cells of one group, solved."""

    cells: _Cells
    inverse: Floats
    """B⁻¹."""
    through: Floats
    """B⁻¹Φ."""
    log_det: float

    @classmethod
    def of(cls, design: Design, group: RegionGroup, log_sds: Floats) -> "_Block":
        years, places = np.nonzero(np.isfinite(design.model.response[:, group.regions]))
        cells = design.cells(group, years, places, log_sds)
        root = _inverse_root(cells.covariance(cells), design.outlier_variance[cells.at])
        inverse = _times_transpose(root)
        return cls(cells, inverse, inverse @ cells.shared, -2 * np.log(root.diagonal()).sum())

    def traces(self, shared_root: Floats) -> tuple[Floats, Floats]:
        """The diagonal of K⁻¹, and its trace against each `car` feature's share of K."""
        half, cells = self.through @ shared_root, self.cells
        precision = half @ half.T
        np.subtract(self.inverse, precision, out=precision)
        diagonal = precision.diagonal().copy()
        precision *= cells.links(cells)
        return diagonal, (cells.car * (precision @ cells.car)).sum(axis=0)


class Posterior:
    """The Gaussian posterior of all weights, given the terms' sds. Lists have an item a group."""

    def __init__(self, design: Design, log_sds: Floats) -> None:
        self.design, self.log_sds, model = design, log_sds, design.model
        self.blocks = _on_all_cores(lambda group: _Block.of(design, group, log_sds), model.groups)
        precisions = _on_all_cores(lambda block: block.cells.shared.T @ block.through, self.blocks)
        self.shared_root = _inverse_root(functools.reduce(np.add, precisions), 1)
        """Times its transpose, the covariance of the shared weights."""
        log_det = sum(block.log_det for block in self.blocks)
        log_det -= 2 * np.log(self.shared_root.diagonal()).sum()

        responses = [model.response[block.cells.at] for block in self.blocks]
        self.pulls, self.shared_mean = self._solve(responses)
        misfit = np.concatenate(responses) @ np.concatenate(self.pulls)
        self.log_likelihood = -0.5 * float(misfit + log_det)
        """With the weights integrated out, up to a constant."""
        self.log_density = self.log_likelihood + model.prior.log_density(log_sds)

    def _solve(self, vectors: Sequence[Floats]) -> tuple[list[Floats], Floats]:
        """K⁻¹v, and ΦᵀK⁻¹v."""
        pairs = list(zip(self.blocks, vectors, strict=True))
        reach = sum(block.through.T @ v for block, v in pairs)
        shared = self.shared_root @ (self.shared_root.T @ np.asarray(reach))
        return [block.inverse @ v - block.through @ shared for block, v in pairs], shared

    @functools.cached_property
    def _traces(self) -> list[tuple[Floats, Floats]]:
        return _on_all_cores(lambda block: block.traces(self.shared_root), self.blocks)

    def slope_and_curvature(self) -> tuple[Floats, Floats]:
        """The gradient of `log_likelihood` in the log sds, and its average information matrix.

        With Kₖ the k-th term's share of K and α = K⁻¹y, the slope is αᵀKₖα − tr(K⁻¹Kₖ) and the
        curvature 2 αᵀKⱼK⁻¹Kₖα (Gilmour, Thompson and Cullis 1995).
        """
        owners = self.design.owners
        traces = (1 - (self.shared_root**2).sum(axis=1)) @ owners["shared"]
        shares: list[Floats] = []
        for block, pull, (diagonal, car) in zip(self.blocks, self.pulls, self._traces, strict=True):
            cells, noise = block.cells, block.cells.noise @ owners["cell"]
            traces += diagonal @ noise + car @ owners["car"]
            shares.append(
                cells.shared @ (self.shared_mean[:, None] * owners["shared"])
                + cells.car * cells.weights(pull)[cells.places] @ owners["car"]
                + noise * pull[:, None]
            )
        stacked = np.concatenate(shares)
        slope = np.concatenate(self.pulls) @ stacked - traces
        return slope, 2 * stacked.T @ np.concatenate(self._solve(shares)[0])

    def outlier_variance(self) -> Floats:
        """The extra variance that brings each outlying yield back to `_OUTLYING` sds.

        A yield is compared with its prediction from all the others, its neighbours' included.
        """
        outlier_variance = self.design.outlier_variance.copy()
        for block, pull, (precision, _) in zip(self.blocks, self.pulls, self._traces, strict=True):
            error, variance = pull / precision, 1 / precision - outlier_variance[block.cells.at]
            outlier_variance[block.cells.at] = np.maximum((error / _OUTLYING) ** 2 - variance, 0)
        return outlier_variance

    def shared_weights(self) -> list[Floats]:
        """Each term's mean weights; none for a term that is not shared."""
        owners = self.design.owners["shared"].T.astype(bool)
        sds = np.exp(self.log_sds)
        return [self.shared_mean[own] * sd for own, sd in zip(owners, sds, strict=True)]

    def _year(self, group: RegionGroup, year: int) -> _Cells:
        places = np.arange(len(group.regions))
        return self.design.cells(group, np.full_like(places, year), places, self.log_sds)

    def mean(self, year: int) -> Floats:
        """Each region's expected response in a year that has none."""
        mean = np.empty(self.design.model.response.shape[1])
        for block, pull in zip(self.blocks, self.pulls, strict=True):
            cells = self._year(block.cells.group, year)
            local = (cells.car * block.cells.weights(pull)).sum(axis=1)
            mean[cells.group.regions] = cells.shared @ self.shared_mean + local
        return mean

    def errors(self, year: int, size: int, rng: np.random.Generator) -> Floats:
        """(size, regions) joint draws of the errors about `mean`.

        Given the shared weights, the groups of regions are independent, so each is drawn alone.
        """
        shared = mirrored_normals(size, len(self.shared_root), rng)
        errors = np.empty((size, self.design.model.response.shape[1]))
        for block in self.blocks:
            cells = self._year(block.cells.group, year)
            cross = cells.covariance(block.cells)
            local = np.linalg.cholesky(cells.covariance(cells) - cross @ block.inverse @ cross.T)
            reach = (cells.shared - cross @ block.through) @ self.shared_root
            own = mirrored_normals(size, len(local), rng)
            errors[:, cells.group.regions] = shared @ reach.T + own @ local.T
        return errors


def fit(model: HierarchicalModel, work: Work = LOCAL) -> Posterior:
    """The posterior at the mode of the log sds, which a large map takes from a sample of it."""
    design = Design.of(model)
    if (sample := model.sampled()) is model:
        return _climb(design, work)
    log_sds = _climb(replace(design, model=sample), work).log_sds
    outlier_variance = Posterior(design, log_sds).outlier_variance()
    return Posterior(replace(design, outlier_variance=outlier_variance), log_sds)


def _climb(design: Design, work: Work) -> Posterior:
    """Newton's method from the prior's mean. Each step also down-weights the outliers anew."""
    prior = design.model.prior
    here = Posterior(design, prior.mean)
    for done in range(_MOST_STEPS):
        work.progress("Fitting", 1 - 0.5**done)
        slope, curvature = here.slope_and_curvature()
        # A term on its way to 0 has a slope but hardly any information, and would overshoot.
        curvature += np.diag(np.maximum(-slope, 0)) + prior.precision
        slope += prior.precision @ (prior.mean - here.log_sds)
        step = np.linalg.solve(curvature, slope)
        if done >= _FEWEST_STEPS and slope @ step <= _TOLERANCE:
            break
        longest = min(1, 5 / (1 + done))  # shrinking steps end any swinging to and fro
        log_sds = here.log_sds + np.clip(step, -longest, longest)
        design = replace(design, outlier_variance=here.outlier_variance())
        del here  # a posterior is most of the fit's memory, so there is one at a time
        here = Posterior(design, log_sds)
    return here


def _on_all_cores(function: Callable[[T], R], items: Sequence[T]) -> list[R]:
    parts = in_slices(lambda part: [function(item) for item in items[part]], len(items), 10**9)
    return [result for part in parts for result in part]


def _times_transpose(upper: Floats) -> Floats:
    """UUᵀ, by halves, which skips most of a triangle's zeros."""
    half = len(upper) // 2
    if half < 100:
        return upper @ upper.T
    first, corner, second = upper[:half, :half], upper[:half, half:], upper[half:, half:]
    across = corner @ second.T
    top = _times_transpose(first) + corner @ corner.T
    return np.block([[top, across], [across.T, _times_transpose(second)]])


def _inverse_root(matrix: Floats, diagonal: Floats | float) -> Floats:
    """Triangular U with UUᵀ = (matrix + diagonal)⁻¹. Spoils the matrix."""
    matrix[np.diag_indices_from(matrix)] += diagonal
    root = np.linalg.cholesky(matrix)
    _invert_triangle(root)
    return root.T


def _invert_triangle(lower: Floats) -> None:
    """Invert in place, by halves. SciPy's routine holds the GIL, so folds would take turns."""
    half = len(lower) // 2
    if half < 32:
        lower[:] = np.linalg.inv(lower)
        return
    first, corner, second = lower[:half, :half], lower[half:, :half], lower[half:, half:]
    _invert_triangle(first)
    _invert_triangle(second)
    corner[:] = -(second @ corner) @ first
