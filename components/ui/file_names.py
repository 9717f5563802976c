"""The names of downloads, which say what the files hold."""

import re
from collections.abc import Mapping

from stook.components.text.sentences import shortened

from .elements import Chart, Table

_LONGEST_PART = 36
"""Characters, since a file's whole name may have only 255."""


def file_stem(about: Mapping[str, str], name: str) -> str:
    """What a file is `about`, in signs that any system takes, and then its own `name`.

    >>> file_stem({"study": "Pusa: 2017", "variable": "yield", "unit": "t/ha"}, "season-heatmap")
    'Pusa-2017_yield_t-ha_season-heatmap'
    """
    parts = (re.sub(r"[^\w%°.+]+", "-", part.replace("√", "root ")) for part in about.values())
    kept = (shortened(part.strip("-."), _LONGEST_PART).replace("…", "-") for part in parts)
    return "_".join([*filter(None, kept), name])


def element_stem(page: str, about: Mapping[str, str], element: Chart | Table) -> str:
    """The name of an element's CSV, SVG and PNG. `about` is what its page is about."""
    return file_stem({**about, **element.about}, f"{page}-{element.id}")
