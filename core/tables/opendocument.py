"""The merged cells of an OpenDocument spreadsheet, which the library doesn't tell."""

import re
from collections.abc import Iterator
from xml.etree import ElementTree

Merged = tuple[tuple[int, int], tuple[int, int]]
"""The first and the last cell, each as row and column from 0."""
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"


def merged_over_rows(content: bytes) -> dict[str, list[Merged]]:
    """By sheet, given the file's content.xml."""
    if not re.search(rb'number-rows-spanned="(?!1")', content):
        return {}
    sheets = ElementTree.fromstring(content).iter(f"{_TABLE}table")
    return {sheet.get(f"{_TABLE}name", ""): list(_merged(sheet)) for sheet in sheets}


def _merged(sheet: ElementTree.Element) -> Iterator[Merged]:
    top = 0
    for row in sheet.iter(f"{_TABLE}table-row"):
        left = 0
        for cell in row:
            if (height := _count(cell, "rows-spanned")) > 1:
                yield (top, left), (top + height - 1, left + _count(cell, "columns-spanned") - 1)
            left += _count(cell, "columns-repeated")
        top += _count(row, "rows-repeated")


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
