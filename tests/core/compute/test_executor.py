import itertools
import socket
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from designed import crossed, study_of
from distributed import Client
from serving import until

from stook.core.compute.executor import DaskExecutor, LocalExecutor
from stook.core.compute.work import Work
from stook.core.energy.comparison import compare
from stook.core.energy.distances import ComparisonSpec
from stook.core.energy.observed import ErrorModel
from stook.core.energy.summary import summaries
from stook.core.fit.scoring import Scoring
from stook.core.fit.study_fit import study_fit
from stook.core.forecast import Options, hindcast
from stook.core.model.errors import StookError
from stook.core.prairies.demo import DEMO

DASK = ["-m", "dask"]
ON_LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]


def test_items_are_drawn_only_as_they_are_needed():
    items = itertools.count()
    assert list(itertools.islice(LocalExecutor().map(str, items, 2), 3)) == ["0", "1", "2"]
    assert next(items) == 5


def test_a_scheduler_that_doesnt_answer_is_named():
    with socket.socket() as unused:
        unused.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{unused.getsockname()[1]}"
        with pytest.raises(StookError, match=f"No Dask scheduler answers at {address}"):
            next(DaskExecutor(address, 0.2).map(abs, [1], 1))


def wide_work_equals_local(study, work, watcher, monkeypatch):
    """Both where the workers read the study, and where they are sent its values."""

    def tasks_done():
        return sum(watcher.run(lambda dask_worker: dask_worker.state.executed_count).values())

    work, before = replace(work, cache=None), tasks_done()
    fits = (study_fit(study, ErrorModel(), Scoring(), work=each)[0] for each in (work, Work()))
    pd.testing.assert_frame_equal(*fits)
    assert tasks_done() == before + 1
    spec = ComparisonSpec(("yield",), "end", study.models)
    for shared_disk in (True, False):
        with monkeypatch.context() as patch:
            if not shared_disk:
                patch.setattr(DaskExecutor, "sees", lambda *_: False)
            before, there = tasks_done(), compare(study, spec, work=work)
        np.testing.assert_array_equal(there.squared, compare(study, spec).squared)
        assert tasks_done() - before == len(study.parts("yield")) > 1


def test_a_cluster_gives_the_local_results_even_if_a_worker_is_killed(
    launch,
    workspace,
    make_study,
    monkeypatch,
):
    scheduler = launch([*DASK, "scheduler", "--port", 0, *ON_LOOPBACK])
    address = scheduler.logged(r"Scheduler at: +(tcp\S+)")
    with pytest.raises(StookError, match="has no workers"):
        next(DaskExecutor(address, 1).map(abs, [1], 1))
    command = [*DASK, "worker", address, "--nthreads", 1, "--no-nanny", *ON_LOOPBACK]
    workers = {w.logged(r"Start worker at: +(tcp\S+)"): w for w in map(launch, [command] * 2)}
    monkeypatch.setenv("STOOK_DASK", address)
    monkeypatch.setattr("stook.core.storage.study_files.writing.PART_VALUES", 1)
    rng = np.random.default_rng(1)
    cases = {str(case): {m: rng.normal(size=(9, 40)) for m in "ABC"} for case in range(8)}
    blocks = make_study({"lai": cases}), "lai", ErrorModel()
    levels = {"year": range(6), "lat": np.arange(60.0), "lon": np.arange(60.0)}
    with monkeypatch.context() as patch:
        patch.setattr("stook.core.storage.study_files.writing.PART_VALUES", 20_000)
        runs, seen = crossed(model="AB", **levels), crossed(1, **levels)
        wide = study_of(workspace.root / "wide", runs, list(levels), seen)
    folds = DEMO.panel("canola"), DEMO.regions, tuple(range(2012, 2020)), Options("trend")

    with Client(address, set_as_default=False) as watcher:
        watcher.wait_for_workers(2)
        remote = summaries(*blocks, work=workspace.work(lambda *_: None))
        for there, here in zip(remote, summaries(*blocks, work=Work()), strict=True):
            np.testing.assert_array_equal(there.squared, here.squared)
        assert all(watcher.run(lambda dask_worker: dask_worker.state.executed_count).values())

        wide_work_equals_local(wide, workspace.work(lambda *_: None), watcher, monkeypatch)

        def kill_a_worker(label, share):
            """One that holds a fold which hasn't been collected."""
            if share and len(workers) == 2:
                holder = until(lambda: [w for w, keys in watcher.has_what().items() if keys])[0]
                workers.pop(holder).kill()

        rows = hindcast(*folds, work=workspace.work(kill_a_worker)).rows
    assert len(workers) == 1
    pd.testing.assert_frame_equal(rows, hindcast(*folds).rows, check_exact=True)
