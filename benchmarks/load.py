"""Twenty people click through cached views for a minute, while another imports a large study.

It runs gunicorn with its default two workers on loopback, and needs 2 GB of scratch space.
"""

import contextlib
import random
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from importing import write_long

from stook.core.importing.study import Inputs
from stook.core.workspace.studies import import_into
from stook.core.workspace.workspace import Workspace, open_workspace

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from serving import PASSWORD, Process, Visitor, gunicorn

PEOPLE, SECONDS = 20, 60
PAUSE = (0.5, 1.5)
"""Seconds between an answer and that person's next click."""
SHARED_VIEWS = [
    "similarity?study=demo",
    "similarity?study=demo&case=Pusa+2016",
    "similarity?study=demo&variable=lai",
    "season?study=demo",
    "fit?study=demo",
    "ensemble?study=demo",
    "forecast",
]


def add_person(workspace: Workspace, name: str, scratch: Path) -> str:
    """Each has a study of their own, so that an answer meant for another would be noticed."""
    own = Workspace(workspace.root, workspace.people.add(name, PASSWORD).id)
    rows = "".join(f"{name} {m},Field,{random.random()}\n" for m in "ABC")
    (file := scratch / "own.csv").write_text(f"model,case,yield (t/ha)\n{rows}")
    return f"similarity?study={import_into(own, Inputs([file]), name)[0]}"


def body(person: Visitor, view: str) -> tuple[float, object]:
    """How long the answer took, and what it shows; None if it is an error."""
    start = time.perf_counter()
    answer = person.view(view)
    seconds = time.perf_counter() - start
    return seconds, answer.json()["response"]["shown"]["data"]["marks"][2] if answer.ok else None


def click(
    person: Visitor, expected: dict[str, object], seconds: float
) -> list[tuple[float, bool, bool]]:
    """Time, failed and wrong, for each click."""
    clicks, end = [], time.monotonic() + seconds
    while time.monotonic() < end:
        time.sleep(random.uniform(*PAUSE))
        took, shown = body(person, view := random.choice(list(expected)))
        clicks.append((took, shown is None, shown not in (None, expected[view])))
    return clicks


def keep_importing(person: Visitor, file: Path) -> int:
    end, count = time.monotonic() + SECONDS, 0
    while time.monotonic() < end:
        with file.open("rb") as stream:
            study = person.study_from(person.save(f"batch{count:04}", stream))
        person.press("studies", {"entry": study, "act": "delete"})
        count += 1
    return count


def megabytes(server: Process) -> float:
    """Of gunicorn's own processes; jobs come and go."""
    total = 0
    for process in server.family():
        with contextlib.suppress(psutil.NoSuchProcess):
            total += process.memory_info().rss * ("gunicorn" in process.cmdline())
    return total / 1e6


def summary(label: str, clicks: list[tuple[float, bool, bool]]) -> None:
    seconds, failed, wrong = np.array(clicks).T
    median, tail = np.percentile(seconds, [50, 95]) * 1000
    counts = f"{len(clicks):5} clicks, {failed.sum():.0f} errors, {wrong.sum():.0f} wrong"
    print(f"{label:<26} median {median:5.0f} ms   95th percentile {tail:5.0f} ms  {counts}")


def main(scratch: Path) -> None:
    workspace = open_workspace(scratch / "workspace")
    own_views = {f"P{n}": add_person(workspace, f"P{n}", scratch) for n in range(PEOPLE + 1)}
    large = write_long(scratch / "large.csv", cases=6, members=1000)
    server = Process(gunicorn(), scratch / "log", STOOK_WORKSPACE=workspace.root)
    try:
        importer, *people = (Visitor(server.url).sign_in(name) for name in own_views)
        for view in SHARED_VIEWS * 6:  # until both workers have met them
            importer.shown(view)
        shared = {view: body(importer, view)[1] for view in SHARED_VIEWS}
        expected = []
        for person, view in zip(people, list(own_views.values())[1:], strict=True):
            person.shown(view)
            expected.append(shared | {view: body(person, view)[1]})

        summary("One person", click(people[0], expected[0], SECONDS))
        memory = [megabytes(server)]
        with ThreadPoolExecutor(PEOPLE + 1) as pool:
            imports = pool.submit(keep_importing, importer, large)
            crowd = pool.map(click, people, expected, [SECONDS] * PEOPLE)
            for _ in range(6):
                time.sleep(SECONDS / 6)
                memory.append(megabytes(server))
            summary(f"{PEOPLE} people and an import", [c for clicks in crowd for c in clicks])
        print(f"Imports of {large.stat().st_size / 1e6:.0f} MB: {imports.result()}")
        print("Server memory every 10 s, MB:", *map(round, memory))
    finally:
        server.kill()


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="stook-") as folder:
        main(Path(folder))
