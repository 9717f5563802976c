import itertools
import socket

import numpy as np
import pandas as pd
import pytest
from distributed import Client
from serving import until

from stook.core.compute.executor import DaskExecutor, LocalExecutor
from stook.core.compute.work import Work
from stook.core.energy.observed import ErrorModel
from stook.core.energy.summary import summaries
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
    folds = DEMO.panel("canola"), DEMO.regions, tuple(range(2012, 2020)), Options("trend")

    with Client(address, set_as_default=False) as watcher:
        watcher.wait_for_workers(2)
        remote = summaries(*blocks, work=workspace.work(lambda *_: None))
        for there, here in zip(remote, summaries(*blocks, work=Work()), strict=True):
            np.testing.assert_array_equal(there.squared, here.squared)
        assert all(watcher.run(lambda dask_worker: dask_worker.state.executed_count).values())

        def kill_a_worker(label, share):
            """One that holds a fold which hasn't been collected."""
            if share and len(workers) == 2:
                holder = until(lambda: [w for w, keys in watcher.has_what().items() if keys])[0]
                workers.pop(holder).kill()

        rows = hindcast(*folds, work=workspace.work(kill_a_worker)).rows
    assert len(workers) == 1
    pd.testing.assert_frame_equal(rows, hindcast(*folds).rows, check_exact=True)
