"""Views of a study's contents, which make each part from the stored ones when it is read."""

from dataclasses import replace

from stook.core.model.errors import StookError
from stook.core.model.studies.operations import Operations
from stook.core.model.viewing.conditions import chosen
from stook.core.storage.contents import Contents

from .changed import Changed
from .filtered import Filtered
from .spread import Spread


def viewed(contents: Contents, operations: Operations, of_baselines: bool = False) -> Contents:
    """Return the contents under the operations, or raise a `StookError` that says why not."""
    if operations.where or operations.baseline:
        cases, models = chosen(contents.design, operations.where)
        if not (cases.any() and models.any()):
            where = replace(operations, members_over=(), baseline=None).caption[1:]
            raise StookError(f"There is no {'model' if cases.any() else 'case'} w{where}")
        if operations.baseline:
            contents = Changed(contents, operations.baseline, cases, models, of_baselines)
        else:
            contents = Filtered(contents, cases, models)
    return Spread(contents, operations.members_over) if operations.members_over else contents
