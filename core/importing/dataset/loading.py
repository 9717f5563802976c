"""A panel and its regions straight from files, with no data set stored."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from pathlib import Path

from stook.core.compute.work import LOCAL, Work
from stook.core.model.errors import Remedy, StookError
from stook.core.model.panels.panel import Panel
from stook.core.model.panels.regions import Regions
from stook.core.model.words import quoted
from stook.core.storage.dataset import crop_panel, crops_in
from stook.core.tables.source import Source

from .corrections import Corrections
from .crops import crops_served
from .outlines import read_regions
from .panel_table import UNSTATED, read_table
from .pipeline import DataSetImport
from .review.preview import check


def read_panel(
    paths: Sequence[Path], said: Corrections = UNSTATED, work: Work = LOCAL
) -> tuple[Panel, Regions]:
    """Return the panel of one crop, from any files, folders and zips that a data set takes.

    One table with its GeoJSON is taken as it is: every region in it must have an outline, and is
    forecast even if it has no yields.
    """
    if _is_table_and_geojson(paths) and not (said.season or said.seasons):
        table, outlines = (Source(path, str(path), dialect=said.dialect) for path in paths)
        panel = read_table(table, said).panel(said.crop)
        return panel, read_regions(outlines, panel.regions)
    reading = DataSetImport(paths, said)
    contents = reading.read(work)
    check(contents, reading.regions)
    assert reading.regions
    crop = one_crop(crops_in(contents.table), said.crop)
    panel = crop_panel(contents.table, contents.indices(), crop, contents.about, reading.regions)
    return replace(panel, notes=(*reading.notes, *panel.notes)), reading.regions


def one_crop(crops: Collection[str], name: str | None) -> str:
    """Return the crop that `name` means or, without a name, the only one."""
    if len(meant := crops_served(name or "", crops)) != 1:
        problem = f'There is no one crop "{name}"' if name else "There are several crops"
        raise StookError(f"{problem}: {quoted(meant or crops)}.", Remedy("Choose one", "crop"))
    return meant[0]


def _is_table_and_geojson(paths: Sequence[Path]) -> bool:
    if len(paths) != 2 or paths[0].is_dir() or paths[0].suffix.lower() == ".zip":
        return False
    return paths[1].suffix.lower() not in (".csv", ".xlsx", ".zip") and not paths[1].is_dir()
