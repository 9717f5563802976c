import io
import itertools
import os
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from plotly.graph_objects import Figure

from stook import cli
from stook.components.selection import Selection
from stook.components.ui.elements import Chart, Waiting
from stook.components.ui.view import View
from stook.core.model.block import END, Block, Variable
from stook.core.model.studies.design import Design
from stook.core.model.variables import KNOWN
from stook.core.storage.study import write_study
from stook.core.workspace.demo import add_demo
from stook.core.workspace.workspace import open_workspace


@pytest.fixture(scope="session")
def reference():
    """The folder of other people's data, which is not part of the repository."""
    folder = os.environ.get("STOOK_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("no reference data: set STOOK_REFERENCE_DATA")
    return Path(folder).resolve()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """In CI a skip is a failure, since everything that tests need is installed there."""
    report = yield
    if report.skipped and os.environ.get("CI"):
        report.outcome, report.longrepr = "failed", f"Skipped in CI: {report.longrepr}"
    return report


@pytest.fixture
def workspace(tmp_path):
    return open_workspace(tmp_path / "workspace")


@pytest.fixture(scope="session")
def demo_workspace(tmp_path_factory):
    """Holds the study "demo". Tests share it, so they must not change it."""
    workspace = open_workspace(tmp_path_factory.mktemp("demo"))
    add_demo(workspace)
    return workspace


@pytest.fixture
def stook(monkeypatch, capsysbinary):
    """Run the command in this process. The result has `status`, `out`, `err` and `table()`."""

    def run(*arguments):
        monkeypatch.setattr("sys.argv", ["stook", *map(str, arguments)])
        with pytest.raises(SystemExit) as ended:
            cli.main()
        out, err = (stream.decode() for stream in capsysbinary.readouterr())

        def table(**options):
            assert not ended.value.code, err
            return pd.read_csv(io.StringIO(out), keep_default_na=False, na_values="", **options)

        return SimpleNamespace(status=ended.value.code or 0, out=out, err=err, table=table)

    return run


@pytest.fixture
def show():
    """A page's `View` for a query, once its jobs are done, with every figure checked by Plotly."""

    def view(page, workspace, query=""):
        deadline = time.monotonic() + 300
        while True:
            shown = View(page, workspace, Selection(query))
            if not any(isinstance(p, Waiting) and p.job.active for p in shown.elements):
                break
            assert time.monotonic() < deadline
            time.sleep(0.1)
        for chart in (element for element in shown.elements if isinstance(element, Chart)):
            Figure(chart.figure)
        shown.by_id = {element.id: element for element in shown.elements}
        return shown

    return view


@pytest.fixture
def make_study(tmp_path):
    """Store {variable: {case: {model: values}}} as a study, without going through a reader.

    Values are (members,) at the end of the season, or (days, members) from day 0 after sowing.
    Observations are rows of case, variable, time, value and, if wanted, sd.
    """
    folders = (tmp_path / f"study-{number}" for number in itertools.count())

    def block(case, models):
        arrays = [np.asarray(values, float) for values in models.values()]
        times = np.arange(len(arrays[0])) if arrays[0].ndim == 2 else np.array([END])
        counts = np.array([array.shape[-1] for array in arrays])
        members = np.array([str(m) for count in counts for m in range(count)], dtype=object)
        values = np.hstack([np.atleast_2d(array) for array in arrays])
        return Block(
            np.full(len(times), case),
            times.astype(np.int32),
            tuple(models),
            counts,
            members,
            values,
        )

    def variable(name, cases, design):
        blocks = [block(design.case_named(case), models) for case, models in cases.items()]
        daily, rule = blocks[0].times[0] != END, KNOWN[name].after_end if name in KNOWN else None
        return Variable(name, "t/ha", "days" if daily else None, not daily, rule), blocks

    def make(simulations, observations=(), cases=None, folder=None):
        names = ["case", "variable", "time", "value", "sd"]
        seen = pd.DataFrame([dict(zip(names, row, strict=False)) for row in observations])
        labels = dict.fromkeys(case for each in simulations.values() for case in each)
        design = Design.of_labels(labels, cases)
        variables = [variable(name, each, design) for name, each in simulations.items()]
        return write_study(folder or next(folders), variables, seen, design)

    return make
