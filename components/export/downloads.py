"""A page's downloads, which say what they hold in their names and in their columns."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from stook.components.ui.elements import Chart, Element, File, Table
from stook.components.ui.file_names import element_stem, file_stem


def files(
    page: str, about: Mapping[str, str], elements: Iterable[Element], own: Mapping[str, File]
) -> dict[str, File]:
    """The numbers of a page's elements, and its `own` files, by the end of their addresses."""
    tables = {
        f"{element.id}.csv": File(
            f"{element_stem(page, about, element)}.csv", partial(element_numbers, about, element)
        )
        for element in elements
        if isinstance(element, Chart | Table)
    }
    return tables | {
        key: replace(file, name=file_stem(about, file.name), make=partial(_made, about, file))
        for key, file in own.items()
    }


def _made(about: Mapping[str, str], file: File) -> pd.DataFrame | bytes | str:
    content = file.make()
    return labelled(content, about) if isinstance(content, pd.DataFrame) else content


def labelled(frame: pd.DataFrame, about: Mapping[str, str]) -> pd.DataFrame:
    """The table with a column for each thing that it is `about`, unless it has its own."""
    return frame.assign(**{name: value for name, value in about.items() if name not in frame})


def element_numbers(about: Mapping[str, str], element: Chart | Table) -> pd.DataFrame:
    """An element's table as it is downloaded. `about` is what its page is about."""
    return labelled(element.numbers(), {**about, **element.about})
