"""The table of fit: a row for each group and model, which `stook fit` and the Fit page show."""

from collections.abc import Collection
from dataclasses import fields

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work
from stook.core.fit.statistics.bootstrap import FEWEST_GROUPS, Interval, bootstrap_intervals
from stook.core.fit.statistics.indices import INDICES
from stook.core.fit.statistics.sums import Sums, quantiles, sums
from stook.core.fit.statistics.verdicts import CONVENTIONS, Thresholds, with_verdicts
from stook.core.model.arrays import Floats
from stook.core.model.studies.design import Groups

from .probabilistic import probabilistic_scores
from .scored_pairs import ScoredPairs

# A member that lacks more of its model's values than this is scored on other cases: skip it.
_MOST_LACKING = 0.2


def fit_table(pairs: ScoredPairs, thresholds: Thresholds = CONVENTIONS) -> pd.DataFrame:
    """The `index_table`, with each row's verdict and remark before the last column."""
    table = index_table(pairs)
    undefined = table.pop("undefined")
    return with_verdicts(table, thresholds).assign(undefined=undefined)


def index_table(pairs: ScoredPairs) -> pd.DataFrame:
    """group, model, n, every index, n_observed, reference, the probabilistic scores, the RMSE's
    `member_spread`, and why any index is `undefined`."""
    totals, names, models = pairs.totals, np.array(pairs.names), len(pairs.models)
    groups = len(pairs.groups)
    table = {
        "group": np.repeat(pairs.groups, len(names)),
        "model": np.tile(names, groups),
        "n": totals.n.ravel().astype(int),
        **{key: index(totals).ravel() for key, index in INDICES.items()},
        "n_observed": np.repeat(pairs.observations, len(names)),
        "reference": np.tile(np.arange(len(names)) >= models, groups),
    }
    references = np.full((groups, len(names) - models), np.nan)
    for score, values in probabilistic_scores(pairs).items():
        table[score] = np.hstack([values, references]).ravel()
    frame = pd.DataFrame(table).join(member_spread(pairs, "rmse"))
    return frame.assign(undefined=_undefined(totals))


def _undefined(totals: Sums) -> list[str]:
    """Why each row's indices are undefined, such as "r2, ef (the observations do not vary)"."""
    rows = list(zip(*(index.reasons(totals).ravel() for index in INDICES.values()), strict=True))

    def explain(reasons: tuple[str, ...]) -> str:
        keys: dict[str, list[str]] = {}
        for key, reason in zip(INDICES, reasons, strict=True):
            keys.setdefault(reason, []).append(key)
        return "; ".join(
            reason if len(which) == len(INDICES) else f"{', '.join(which)} ({reason})"
            for reason, which in keys.items()
            if reason
        )

    texts = {reasons: explain(reasons) for reasons in set(rows)}
    return [texts[reasons] for reasons in rows]


def taylor_table(pairs: ScoredPairs) -> pd.DataFrame:
    """model, r, sd_ratio and centred_rmse (in observed sds), for pairs of one group."""
    t = pairs.totals
    observed = np.where(t.oo > 0, t.oo, np.nan)[0]
    r = np.sign(t.so[0]) * np.sqrt(INDICES["r2"](t)[0])
    centred = np.sqrt(np.maximum(t.ss + t.oo - 2 * t.so, 0)[0] / observed)
    ratio = np.sqrt(t.ss[0] / observed)
    return pd.DataFrame({"model": pairs.names, "r": r, "sd_ratio": ratio, "centred_rmse": centred})


def member_spread(pairs: ScoredPairs, key: str) -> pd.DataFrame:
    """KEY_q05 and KEY_q95 over the `members_scored` one by one; rows as in `fit_table`."""
    own = pairs.totals.n
    count, ends = np.zeros(own.shape, int), np.full((2, *own.shape), np.nan)
    for model, members in pairs.members.each.items() if pairs.members else ():
        i, totals = (
            pairs.models.index(model),
            sums(members, pairs.observed, pairs.sets, pairs.weight),
        )
        whole = (totals.n > 0) & (totals.n >= (1 - _MOST_LACKING) * own[:, [i]])
        count[:, i] = whole.sum(axis=1)
        values = np.where(whole, INDICES[key](totals), np.nan)
        ends[:, :, i] = quantiles(values.T, np.array([0.05, 0.95]))
    low, high = ends.reshape(2, -1)
    return pd.DataFrame({f"{key}_q05": low, f"{key}_q95": high, "members_scored": count.ravel()})


def interval_table(
    pairs: ScoredPairs,
    independent: Groups,
    seed: int = 0,
    keys: Collection[str] = INDICES,
    *,
    work: Work = LOCAL,
) -> pd.DataFrame:
    """KEY_low, _high, _rank, _rank_low and _rank_high for these indices; rows as `fit_table`."""
    parts, sets = [field.name for field in fields(Interval)], pairs.sets
    found: Floats = np.full((len(pairs.groups), len(pairs.names), len(keys), len(parts)), np.nan)
    whole, codes = len(pairs.groups) == 1, independent.codes[pairs.case]
    for group, rows in enumerate(np.split(sets.rows, sets.edges[1:-1])):
        cells = slice(None) if whole else rows
        if whole or len(np.unique(codes[cells])) >= FEWEST_GROUPS:
            own = pairs.simulated[cells], pairs.observed[cells], codes[cells], len(pairs.models)
            weights = None if pairs.weight is None else pairs.weight[cells]
            each = bootstrap_intervals(*own, seed, weights=weights, keys=keys, work=work)
            values = [[getattr(one, part) for part in parts] for one in each.values()]
            found[group] = np.moveaxis(np.array(values), -1, 0)
    columns = [f"{key}_{part}" for key in keys for part in parts]
    return pd.DataFrame(found.reshape(-1, len(columns)), columns=columns)
