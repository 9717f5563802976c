"""Running a page's own code for a call from Python."""

import tempfile
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from stook.components.selection import Selection
from stook.components.ui.elements import Findings, Notice
from stook.components.ui.view import Page, View
from stook.core.model.errors import StookError
from stook.core.workspace.workspace import open_workspace
from stook.pages.shared.patient import PatientWorkspace

from .options import Options
from .result import in_words

_LACKS = Notice.id, "lacking", "unobserved", "no-view"
"""The ids of the notices that stand in place of an answer."""


@dataclass(frozen=True)
class NotebookWorkspace(PatientWorkspace):
    """A saved workspace, or a temporary one that lasts while any study or result refers to it."""

    temporary: tempfile.TemporaryDirectory[str] | None = field(default=None, compare=False)

    @classmethod
    def new(cls) -> Self:
        folder = tempfile.TemporaryDirectory(prefix="stook-", ignore_cleanup_errors=True)
        return cls(open_workspace(Path(folder.name, "workspace")).root, temporary=folder)

    @property
    def scratch(self) -> Path:
        """Where a temporary workspace keeps what came from memory, as files for the readers."""
        (folder := self.root.with_name("given")).mkdir(exist_ok=True)
        return folder


def run(
    page: Page, workspace: PatientWorkspace, subject: Selection, given: Mapping[str, object]
) -> tuple[View, dict[str, str]]:
    """Return the page's view, and its options in words.

    Raises `StookError` for an option that the page passed over, and if it has no answer.
    """
    options = Options(given)
    view = View(page, workspace, options.selection(subject))
    options.note_controls(view.values)
    options.check_values()
    notices = [element for element in view.elements if isinstance(element, Notice)]
    errors = [notice for notice in notices if notice.kind == "error"]
    causes = errors or [notice for notice in notices if notice.id in _LACKS]
    if causes and not any(isinstance(element, Findings) for element in view.elements):
        raise StookError(in_words(causes[0]))
    options.check_names(page.title)
    for error in errors:
        warnings.warn(f"Part of the result is missing: {error.text}", stacklevel=4)
    return view, options.described()
