"""The Fit and Ensemble pages on large studies: the server's time to answer, and what it sends.

Name studies to run only those: python benchmarks/judging.py wide many cases
"""

import resource
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from studies import generate, wide_study

from stook.components.figures.theme import to_json
from stook.components.selection import Selection
from stook.components.ui.cards import body
from stook.components.ui.view import View
from stook.core.compute.work import LOCAL
from stook.core.workspace.workspace import Workspace, open_workspace
from stook.pages import ensemble, fit

STUDIES = {  # how to make each, and the selections to show in turn
    "cases": (lambda folder: generate(folder, 10, 5000, 1, 2), ["", "index=ef", "accept-rrmse=20"]),
    "many": (lambda folder: generate(folder, 300, 30, 1, 2), ["", "index=ef", "keep=3"]),
    "wide": (wide_study, ["where=year=2003", "", "where=year>=1996", "where=latitude=36..60"]),
}


@dataclass(frozen=True)
class Patient(Workspace):
    """Waits for every result, where a server would start a job."""

    def result(self, function, *args, **_):
        return function(*args, work=self.work(LOCAL.progress))


def measure(name, root):
    make, selections = STUDIES[name]
    if not root.exists():
        with open_workspace(root).studies.adding(name) as draft:
            make(draft.folder)
    for query in selections:
        for page in (fit.PAGE, ensemble.PAGE):
            wall, cpu = time.perf_counter(), time.process_time()
            sent = len(to_json(body(View(page, Patient(root), Selection(query))))) / 1e6
            wall, cpu = time.perf_counter() - wall, time.process_time() - cpu
            peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
            took = f"{wall:6.2f} s ({cpu:5.2f} CPU)   sent {sent:4.1f} MB   peak {peak:5.0f} MB"
            print(f"{name:<6}{page.title:<9}{query or 'first look':<24}{took}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        for name in sys.argv[1:] or STUDIES:
            measure(name, Path(scratch) / name)
