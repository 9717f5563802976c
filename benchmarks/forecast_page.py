"""The Forecast page in Chromium, and the whole forecast commands, on the demo and a large map.

python benchmarks/forecast_page.py [page] [commands] [REGIONS...]
"""

import shutil
import statistics
import sys
import tempfile
import time
from pathlib import Path

from browser import TIMED, serving
from commands import stook
from forecast_panels import enlarged
from playwright.sync_api import sync_playwright
from timing import best_time

from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.prairies.demo import DEMO, YEAR
from stook.core.workspace.workspace import open_workspace

LAYERS = ("usual", "chance", "cv", "change", "rmse", "skill")


def panel_of(count):
    """The demo's own panel and outlines, or so many noisy copies of its regions."""
    panel = DEMO.panel(DEMO.crops[0])
    own = count == len(panel.regions)
    return (panel, DataSetContents.of(DEMO).geojson) if own else enlarged(panel, count)


def timed(page, name, targets):
    runs = [page.evaluate(TIMED, target) for target in targets]
    took, sent, seen = (statistics.median(column) for column in zip(*runs, strict=True))
    print(f"  {name:<20} in sight {seen:5.0f} ms, all {took:5.0f} ms, {sent / 1e3:4.0f} kB")


def browse(page, address, regions):
    page.set_default_timeout(0)
    began = time.perf_counter()
    page.goto(address)
    for name, sign in (("map", ".choroplethlocation"), ("hindcasts", "text=In hindcasts of")):
        page.locator(sign).first.wait_for(state="attached")
        print(f"  {name} after {time.perf_counter() - began:.1f} s, with any fitting")
    page.reload()
    timed(page, "reload", [None])
    timed(page, "click on a region", [f"?region={region}" for region in regions[:7]])
    timed(page, "change of layer", [f"?layer={layer}" for layer in LAYERS])
    timed(page, "change of view", ["?view=validation", "?view="] * 3)


def time_page(folder, panel, geojson):
    id = "demo"
    if len(panel.regions) != len(DEMO.regions.ids):
        with open_workspace(folder).datasets.adding("Large") as draft:
            rows = panel.to_frame().assign(crop=panel.crop)
            write_dataset(draft.folder, DataSetContents(rows, geojson=geojson))
        id = draft.id
    with sync_playwright() as playwright, serving(folder) as (url, memory):
        chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        page = chromium.new_page(viewport={"width": 1440, "height": 900})
        browse(page, f"{url}/forecast?data={id}", panel.regions)
        print(f"  peak memory of the server and its jobs {memory.peak / 1e9:.2f} GB")


def time_commands(folder, panel, geojson):
    """A cold run has no compiled kernels. The commands keep no results, so a warm one fits anew."""
    panel.to_frame().to_csv(folder / "panel.csv", index=False)
    (folder / "regions.geojson").write_text(geojson, "utf-8")
    inputs = folder / "panel.csv", "--regions", folder / "regions.geojson"
    for line in (
        f"forecast --year {YEAR} --method trend",
        f"forecast --year {YEAR}",
        f"forecast --year {YEAR} --method iccyf",
        f"hindcast --years {YEAR - 4}-{YEAR - 1}",
    ):
        arguments = *line.split(), *inputs
        with tempfile.TemporaryDirectory() as kernels:
            cold, warm = (
                best_time(lambda: stook(*arguments, NUMBA_CACHE_DIR=kernels), 1)  # noqa: B023
                for _ in range(2)
            )
        print(f"  {line:<40} cold {cold:5.1f} s   warm {warm:5.1f} s")


if __name__ == "__main__":
    parts = {"page": time_page, "commands": time_commands}
    for count in [int(word) for word in sys.argv[1:] if word.isdecimal()] or (37, 400):
        print(f"{count} regions")
        for part in [word for word in sys.argv[1:] if word in parts] or parts:
            with tempfile.TemporaryDirectory() as folder:
                parts[part](Path(folder), *panel_of(count))
