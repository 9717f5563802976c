"""The forecast data sets that a command can name: the bundled Prairies, and saved ones."""

from pathlib import Path
from typing import TYPE_CHECKING

from stook.core.model.errors import NotFoundError, StookError
from stook.core.model.words import quoted

if TYPE_CHECKING:
    from stook.core.storage.dataset import DataSet

BUNDLED = "prairies"


def named_dataset(name: Path, workspace: Path) -> "DataSet":
    """Return the bundled data set, or the workspace's one of this name or id."""
    from stook.core.prairies.demo import DEMO
    from stook.core.storage.store import find
    from stook.core.workspace.workspace import open_workspace

    if str(name) == BUNDLED:
        return DEMO
    if not (workspace / "workspace.json").exists():
        raise NotFoundError(f'There is no file, folder or saved data set "{name}".')
    opened = open_workspace(workspace)
    try:
        return opened.dataset(find(name.as_posix(), opened.datasets)[1].id)
    except NotFoundError as error:
        raise NotFoundError(f'There is no file or folder "{name}". {error}') from None


def chosen_crop(data: "DataSet", crop: str | None) -> str:
    """Return the data set's crop that `--crop` means, however it is spelt."""
    from stook.core.importing.dataset.crops import crops_meant

    meant = crops_meant(crop, data.crops) if crop else data.crops
    if len(meant) != 1:
        problem = f'There is no one crop "{crop}"' if crop else "The data set has several crops"
        raise StookError(f"{problem}. Choose with --crop: {quoted(meant or data.crops, 20)}.")
    return meant[0]
