"""Running pages outside the server, for commands and notebooks."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from stook.core.compute.work import LOCAL, Work
from stook.core.workspace.workspace import Workspace

R = TypeVar("R")


@dataclass(frozen=True)
class PatientWorkspace(Workspace):
    """A workspace that waits for results where a page would start a job."""

    terminal: Work = LOCAL
    command: str = ""
    """What was typed, for a report to say what reproduces it."""

    def result(self, function: Callable[..., R], *args: object, patience: float = 1.0) -> R:
        return function(*args, work=self.work(self.terminal.progress))
