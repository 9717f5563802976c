"""The official data for the Prairies, as a data set in a workspace."""

import os
from dataclasses import replace
from datetime import date

import pandas as pd
from filelock import FileLock

from stook.core.compute.work import LOCAL, Work
from stook.core.importing.dataset.contents import RECORD_KEYS, DataSetContents, write_dataset
from stook.core.prairies.download import Downloader
from stook.core.prairies.fetch import MIRROR, NAME, download_prairies

from .workspace import Workspace


def fetch_prairies(workspace: Workspace, ndvi: bool = True, *, work: Work = LOCAL) -> str:
    """Add the data set to the workspace or, if it is there, bring it up to date. Return its id."""
    downloader = Downloader(workspace.root / "downloads", os.environ.get(MIRROR) or None)
    with FileLock(workspace.root / "downloads.lock"):
        contents = download_prairies(downloader, date.today(), ndvi, work)
    work.progress("Computing the indices", 0.95)
    store = workspace.datasets
    entry = next((e for e in store.entries() if e.name == NAME and store.may_change(e)), None)
    with store.drafting(NAME, entry) as draft:
        if entry:
            contents = _over(DataSetContents.of(workspace.dataset(entry.id)), contents)
            draft.change = "Fetched the official data again"
        write_dataset(draft.folder, contents)
    return draft.id


def _over(earlier: DataSetContents, fetched: DataSetContents) -> DataSetContents:
    """The fetched contents, with what the user had added, except weather: it has one source."""
    notes, keys = fetched.about.notes, RECORD_KEYS["weather"]
    days = earlier.weather
    if len(days) and len(days[keys].merge(fetched.weather[keys])) < len(days):
        notes += ("The weather that was added from elsewhere is left out. Undo brings it back.",)
    about = replace(earlier.about, credit=fetched.about.credit, notes=notes)
    merged, _ = earlier.updated(replace(fetched, weather=pd.DataFrame(), about=about), None)
    return replace(merged, weather=fetched.weather)
