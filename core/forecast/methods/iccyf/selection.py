"""Choosing one region's predictors: step 2 of `iccyf` (Khan, Van Aelst and Zamar 2007, 2010)."""

import numpy as np

from stook.core.model.arrays import Floats, Ints, Mask

from .robust import mm_regression

_BOOTSTRAPS = 50
_SEQUENCE = 10
_WINSOR = 2
# Each coefficient needs this many years, or a robust fit has too little to be robust with.
_YEARS_EACH = 2.5


def uncorrelated(candidates: Floats, limit: float) -> Ints:
    """The columns that vary, without any that is correlated above `limit` with an earlier one."""
    varied = np.flatnonzero(_mad(candidates) > 0)
    correlation = np.abs(_correlation(candidates[:, varied]))
    kept: list[int] = []
    for i in range(len(varied)):
        if not (correlation[i, kept] > limit).any():
            kept.append(i)
    return varied[kept]


def select_in_turn(
    base: Floats,
    candidates: Floats,
    later: Mask,
    y: Floats,
    most: int,
    trim: float,
    rng: np.random.Generator,
) -> Ints:
    """Select among the weather, then among the `later` candidates after allowing for that weather.

    This is the paper's section 2.3.4. The weather leaves half of the places to the others.
    """
    most = min(most, int(len(y) / _YEARS_EACH) - base.shape[1])
    first, second = np.flatnonzero(~later), np.flatnonzero(later)
    places = most - min(most // 2, len(second))
    first = first[_select(base, candidates[:, first], y, places, trim, rng)]
    base = np.hstack([base, candidates[:, first]])
    second = second[_select(base, candidates[:, second], y, most - len(first), trim, rng)]
    return np.concatenate([first, second])


def _select(
    base: Floats, candidates: Floats, y: Floats, most: int, trim: float, rng: np.random.Generator
) -> Ints:
    """The leading candidates, as many as best predict left-out years beside the `base` columns."""
    most = min(most, candidates.shape[1])
    if most < 1:
        return np.zeros(0, int)
    weights = mm_regression(base, y, rng)[1]
    table = np.column_stack([candidates, y])
    ranked = rank(table - base @ (projector(base, weights) @ table), rng)
    designs = (np.hstack([base, candidates[:, ranked[:count]]]) for count in range(most + 1))
    errors = [trimmed_error(left_out_errors(design, y, rng), trim) for design in designs]
    return ranked[: int(np.argmin(errors))]


def projector(design: Floats, weights: Floats) -> Floats:
    """The matrix that takes a response to its weighted least-squares coefficients."""
    weighted = design.T * weights
    return np.linalg.solve(weighted @ design + 1e-8 * np.eye(len(weighted)), weighted)


def left_out_errors(design: Floats, y: Floats, rng: np.random.Generator) -> Floats:
    """Each row's leave-one-out error, keeping the weights of the MM-estimate on all rows."""
    fit, weights = mm_regression(design, y, rng)
    leverage = (design * projector(design, weights).T).sum(axis=1)
    return np.asarray((y - design @ fit) / np.maximum(1 - leverage, 1e-6))


def trimmed_error(errors: Floats, trim: float) -> float:
    """The mean square, without the largest `trim` of them."""
    return float(np.sort(errors**2)[: len(errors) - round(trim * len(errors))].mean())


def rank(table: Floats, rng: np.random.Generator) -> Ints:
    """Order the columns by how early least-angle regression of the last one takes them.

    It runs on bootstrap samples, with correlations made robust by winsorising.
    """
    rows, width = len(table), table.shape[1] - 1
    spread = np.where(_mad(table) > 0, _mad(table), 1)
    table = np.clip((table - np.median(table, axis=0)) / spread, -_WINSOR, _WINSOR)
    samples = _standardised(table[rng.integers(rows, size=(_BOOTSTRAPS, rows))])
    steps = min(_SEQUENCE, width, rows // 2)
    orders = least_angle_order(samples[..., :-1], samples[..., -1], steps)
    points = np.bincount(orders.ravel(), np.tile(np.arange(steps, 0, -1), _BOOTSTRAPS), width)
    return np.argsort(-points, kind="stable")


def least_angle_order(x: Floats, y: Floats, steps: int) -> Ints:
    """(samples, steps): the order of entry (Efron et al. 2004), for a stack of problems at once.

    x is (samples, rows, columns), with centred columns of unit length.
    """
    each = np.arange(len(x))[:, None]
    columns = x.swapaxes(1, 2)
    pull = (columns @ y[..., None])[..., 0]
    order = np.abs(pull).argmax(axis=1)[:, None]
    for count in range(1, steps):
        active = columns[each, order] * np.sign(pull[each, order])[..., None]
        gram = active @ active.swapaxes(1, 2) + 1e-9 * np.eye(count)
        direction = active.swapaxes(1, 2) @ np.linalg.solve(gram, np.ones((count, 1)))
        # Along it every active correlation falls at the rate 1, and the others at `rate`.
        rate, top = (columns @ direction)[..., 0], np.abs(pull[each, order[:, :1]])
        with np.errstate(divide="ignore", invalid="ignore"):
            ties = np.stack([(top - pull) / (1 - rate), (top + pull) / (1 + rate)])
        lengths = np.where(ties >= 0, np.minimum(ties, top), top).min(axis=0)
        lengths[each, order] = np.inf
        order = np.hstack([order, lengths.argmin(axis=1)[:, None]])
        pull = pull - lengths.min(axis=1)[:, None] * rate
    return np.asarray(order)


def _mad(table: Floats) -> Floats:
    """Each column's median absolute deviation, scaled to estimate its sd."""
    return np.asarray(1.4826 * np.median(np.abs(table - np.median(table, axis=0)), axis=0))


def _standardised(tables: Floats) -> Floats:
    centred = tables - tables.mean(axis=-2, keepdims=True)
    return np.asarray(centred / np.maximum(np.linalg.norm(centred, axis=-2, keepdims=True), 1e-12))


def _correlation(table: Floats) -> Floats:
    unit = _standardised(table)
    return unit.T @ unit
