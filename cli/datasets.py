"""The forecast data sets that a command can name: the bundled Prairies, and saved ones."""

from pathlib import Path
from typing import TYPE_CHECKING

from stook.core.model.errors import NotFoundError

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
