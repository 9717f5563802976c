"""From the tables that readers find to a stored study."""

from .inputs import Inputs
from .mapping import Mapping, Rule, read_mapping
from .pipeline import import_study, temporary_study, try_import
from .report import Report
from .tidy import tidy_rows

__all__ = [
    "Inputs",
    "Mapping",
    "Report",
    "Rule",
    "import_study",
    "read_mapping",
    "temporary_study",
    "tidy_rows",
    "try_import",
]
