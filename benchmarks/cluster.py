"""The share of the wide study's CPU time that leaves the server for a Dask cluster.

It starts a scheduler and two workers on this machine. Each figure is from a new process, which has
read nothing of the study yet, and counts that process's CPU time from after its imports.
"""

import multiprocessing
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

from distributed import LocalCluster
from studies import wide_study

from stook.core.compute.executor import DaskExecutor, LocalExecutor
from stook.core.compute.work import Work
from stook.core.energy.distance_table import pooled_comparison
from stook.core.energy.observed import PAPER
from stook.core.fit.scoring import Scoring
from stook.core.fit.study_fit import study_fit
from stook.core.model.studies.operations import Operations
from stook.core.storage.study import Study


class OtherDisks(DaskExecutor):
    """A cluster whose workers can't read the workspace, and so are sent the values."""

    def sees(self, path):
        return False


def compare(study, work):
    return pooled_comparison(study, "yield", work=work)[2].pooled(intervals=False).distance.sum()


def compare_spread(study, work):
    return compare(study.under(Operations.parse(["latitude>30"], ["year"])), work)


def fit(study, work):
    return study_fit(study, PAPER, Scoring(), work=work)[0]["rmse"].sum()


def measured(task, folder, executor):
    start = time.process_time()
    return task(Study(folder), Work(executor)), time.process_time() - start


def in_new_process(*call):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measured, *call).result()


def main(folder):
    wide_study(folder)
    options = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "memory_limit": 0}
    with LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster:
        for task in (compare, compare_spread, fit):
            task(Study(folder).under(Operations.parse(["latitude>80"])), Work())  # compiles
            expected, alone = in_new_process(task, folder, LocalExecutor())
            line = f"{task.__name__:<15} server alone {alone:5.2f} CPU s"
            for name, kind in (("shared disk", DaskExecutor), ("other disks", OtherDisks)):
                found, left = in_new_process(task, folder, kind(cluster.scheduler_address))
                assert abs(found - expected) < 1e-9 * expected
                line += f"   {name} {left:5.2f} s, {1 - left / alone:4.0%} leaves"
            print(line, flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(scratch))
