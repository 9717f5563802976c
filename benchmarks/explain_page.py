"""The server's time for each question of Explain: when first asked, and when asked again.

Usage: explain_page.py [WORKSPACE]. A workspace that is named keeps its studies for the next run.
"""

import resource
import shutil
import sys
import tempfile
import time
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from studies import SIZES, generate, wide_study

from stook.components.selection import Selection
from stook.components.ui.elements import Findings
from stook.components.ui.view import View
from stook.core.storage.study import write_study
from stook.core.workspace.demo import add_demo
from stook.core.workspace.workspace import Workspace, open_workspace
from stook.pages.explain.page import PAGE, QUESTIONS

VIEWS = {
    "Wheat trials (demo)": ["variable=yield", "variable=lai"],
    "deep": ["variable=yield", "variable=lai"],
    "wide": ["variable=yield", "baseline=year<=1990"],
}


@dataclass(frozen=True)
class Waiting(Workspace):
    """Waits for results where a page would start a job."""

    def result(self, function, *args, **_):
        return function(*args, work=self.work(lambda *_: None))


def deep_study(folder):
    """The deep study, with a covariate and eight parameters a member."""
    with tempfile.TemporaryDirectory() as scratch:
        study, rng = generate(Path(scratch), *SIZES["paper scale"]), np.random.default_rng(0)
        runs = study.block("yield", 0)
        members = pd.DataFrame(
            {"model": np.repeat(runs.models, runs.counts), "member": runs.members}
        )
        members = members.assign(**{f"P{i}": rng.uniform(size=len(members)) for i in range(8)})
        cases = study.design.cases.assign(temperature=rng.normal(20, 3, len(study.design.cases)))
        simulations = [(study.variable(name), study.blocks(name)) for name in study.variables]
        design = replace(study.design, cases=cases, members=members)
        write_study(folder, simulations, study.stored_observations, design)


def timed(workspace, query):
    wall, cpu = time.perf_counter(), time.process_time()
    view = View(PAGE, workspace, Selection(query))
    took = f"{time.perf_counter() - wall:5.2f} s ({time.process_time() - cpu:5.2f} CPU)"
    return took if any(isinstance(element, Findings) for element in view.elements) else None


def main(root):
    if not root.exists():
        add_demo(workspace := open_workspace(root))
        for name, write in (("deep", deep_study), ("wide", wide_study)):
            with workspace.studies.adding(name) as draft:
                write(draft.folder)
    shutil.rmtree(root / "cache", ignore_errors=True)
    workspace = Waiting(root)
    ids = {entry.name: entry.id for entry in workspace.studies.entries()}
    for name, views in VIEWS.items():
        for view, question in ((view, question) for view in views for question in QUESTIONS):
            query = f"study={ids[name]}&{view}&question={question}"
            if first := timed(workspace, query):
                peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
                times = f"first {first}   again {timed(workspace, query)}   peak {peak:5.0f} MB"
                print(f"{name[:12]:<13}{view:<21}{question:<11}{times}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/workspace").resolve())
