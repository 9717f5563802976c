"""A new view of the wide study (12 models × 67,000 cells × 30 years), with nothing cached on disk.

Each row is the time from an operation to its pooled distances, and then to its map's numbers.
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

from studies import wide_study

from stook.core.energy.distance_table import pooled_comparison
from stook.core.energy.places.means import group_means
from stook.core.model.studies.operations import Operations
from stook.core.storage.study import Study

VIEWS = {
    "first look, with reading and compiling": Operations(),
    "the whole study": Operations(),
    "half of the years": Operations.parse(["year>=1996"]),
    "one year": Operations.parse(["year=2003"]),
    "Europe": Operations.parse(["latitude=36..60", "longitude=-10..30"]),
    "the northern half": Operations.parse(["latitude>0"]),
    "three models": Operations.parse(["model=Model 1,Model 2,Model 3"]),
    "change from the first ten years": Operations.parse(baseline="year<=1990"),
    "spread over the years": Operations.parse(members_over=["year"]),
}


def timed(function, *args):
    wall, cpu = time.perf_counter(), time.process_time()
    function(*args)
    return f"{time.perf_counter() - wall:6.2f} s ({time.process_time() - cpu:5.2f} CPU)"


def distances(folder, operations):
    pooled_comparison(Study(folder).under(operations), "yield")[2].pooled()


def means_by_place(folder, operations):
    group_means(Study(folder).under(operations), "yield", by=("latitude", "longitude"))


def main(folder):
    if not folder.exists():
        wide_study(folder)
    for name, operations in VIEWS.items():
        first, then = (timed(step, folder, operations) for step in (distances, means_by_place))
        peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
        print(f"{name:<40} distances {first}   map {then}   peak {peak:5.0f} MB", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(Path(sys.argv[1] if sys.argv[1:] else f"{scratch}/study"))
