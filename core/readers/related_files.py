"""Consulting the other files of an import, for what a format spreads over several."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from stook.core.model.errors import InputError
from stook.core.tables.source import NothingToImport, Source

from .sheet import Sheet


def beside(source: Source, *names: str) -> Iterator[Source]:
    """Those of the named files that are in the same folder."""
    folder = source.name[: source.name.rfind("/") + 1]
    paths = (source.path.with_name(name) for name in dict.fromkeys(names))
    files = (path for path in paths if path.is_file())
    return (Source(path, folder + path.name, dialect=source.dialect) for path in files)


def among(source: Source) -> Iterator[Source]:
    """All the files of the import, as copies, so that their text goes when it has been read."""
    return (replace(other, dialect=source.dialect) for other in source.among)


def passed_over(error: InputError) -> NothingToImport:
    """Return a fault as a reason to skip its file, which the import can do without."""
    return NothingToImport(error.place, error.cause, error.row, error.column, value=error.value)


def observed(source: Source, sheets: Iterator[Sheet], is_needed: Callable[[], bool]) -> list[Sheet]:
    """All the sheets of a file of observations, or none.

    A model's folder holds the observations of every trial, whichever was run. So a fault
    stops the import only if the file is needed, or is all there is.
    """
    try:
        return list(sheets)
    except InputError as error:
        raise (error if len(source.among) < 2 or is_needed() else passed_over(error)) from None
