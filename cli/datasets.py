"""What a forecasting command can name: the bundled Prairies, saved data sets and studies."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from stook.core.model.errors import NotFoundError

from .terminal import note, terminal_work

if TYPE_CHECKING:
    from stook.core.storage.dataset import DataSet
    from stook.core.storage.study import Study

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


@contextmanager
def named_study(name: Path, variable: str, workspace: Path) -> Iterator["Study"]:
    """Give the study in a file or folder, or the workspace's one of this name or id."""
    from stook.core.importing.study import Inputs, temporary_study
    from stook.core.storage.store import find
    from stook.core.workspace.workspace import open_workspace

    if name.exists() or not (workspace / "workspace.json").exists():
        inputs = Inputs([name], variables=(variable,))
        with temporary_study(inputs, work=terminal_work()) as (study, report):
            note(*report.remarks())
            yield study
    else:
        opened = open_workspace(workspace)
        yield opened.study(find(name.as_posix(), opened.studies)[1].id)
