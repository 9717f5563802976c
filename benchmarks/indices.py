"""Every goodness-of-fit index for 10,000 members, beside a loop over HydroErr."""

import functools

import HydroErr
import numpy as np
from timing import best_time, report

from stook.core.fit.statistics.indices import fit_indices

MEMBERS = 10_000
# The 11 of Stook's 18 indices that HydroErr has.
PEERS = {
    "r2": HydroErr.r_squared,
    "me": HydroErr.me,
    "rmse": HydroErr.rmse,
    "rrmse": HydroErr.nrmse_mean,
    "ef": HydroErr.nse,
    "d": HydroErr.d,
    "ef1": HydroErr.nse_mod,
    "d1": HydroErr.d1,
    "dr": HydroErr.dr,
    "mae": HydroErr.mae,
    "kge": HydroErr.kge_2009,
}


def loop(members: np.ndarray, observed: np.ndarray) -> None:
    for member in members:
        for index in PEERS.values():
            index(member, observed)


def main() -> None:
    random = np.random.default_rng(0)
    for pairs in (14, 280, 2000):
        observed = random.gamma(9, 0.6, pairs)
        simulated = observed[:, None] + random.normal(0, 1, (pairs, MEMBERS))
        ours = best_time(functools.partial(fit_indices, simulated, observed))
        theirs = best_time(functools.partial(loop, simulated.T.copy(), observed), repeats=1)
        report(f"All indices, {MEMBERS:,} members × {pairs} observations", ours, "HydroErr", theirs)


if __name__ == "__main__":
    main()
