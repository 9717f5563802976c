"""A page's downloads, which say what they hold in their names and in their columns."""

import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial

import pandas as pd

from stook.components.figures.theme import shortened
from stook.components.ui.elements import Chart, Element, File, Table

_LONGEST_PART = 36
"""Characters, since a file's whole name may have only 255."""


def files(
    page: str, about: Mapping[str, str], elements: Iterable[Element], own: Mapping[str, File]
) -> dict[str, File]:
    """The numbers of a page's elements, and its `own` files, by the end of their addresses."""
    tables = {
        f"{element.id}.csv": File(
            f"{panel_stem(page, about, element)}.csv", partial(panel_numbers, about, element)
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


def file_stem(about: Mapping[str, str], name: str) -> str:
    """What a file is `about`, in signs that any system takes, and then its own `name`.

    >>> file_stem({"study": "Pusa: 2017", "variable": "yield", "unit": "t/ha"}, "season-heatmap")
    'Pusa-2017_yield_t-ha_season-heatmap'
    """
    parts = (re.sub(r"[^\w%°.+]+", "-", part.replace("√", "root ")) for part in about.values())
    kept = (shortened(part.strip("-."), _LONGEST_PART).replace("…", "-") for part in parts)
    return "_".join([*filter(None, kept), name])


def panel_stem(page: str, about: Mapping[str, str], element: Chart | Table) -> str:
    """The name of an element's CSV, SVG and PNG. `about` is what its page is about."""
    return file_stem({**about, **element.about}, f"{page}-{element.id}")


def labelled(frame: pd.DataFrame, about: Mapping[str, str]) -> pd.DataFrame:
    """The table with a column for each thing that it is `about`, unless it has its own."""
    return frame.assign(**{name: value for name, value in about.items() if name not in frame})


def panel_numbers(about: Mapping[str, str], element: Chart | Table) -> pd.DataFrame:
    """An element's table as it is downloaded. `about` is what its page is about."""
    return labelled(element.numbers(), {**about, **element.about})
