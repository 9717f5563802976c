"""Errors in the terms of a page."""

from collections.abc import Mapping

from stook.core.model.errors import Remedy


def for_screen(statement: str, remedy: Remedy | None, controls: Mapping[str, str]) -> str:
    """An error's message, with the control that would put it right.

    `controls` says where on the page each setting is. A remedy with a few answers needs no
    words, since each answer gets a button.

    >>> for_screen("No unit.", Remedy("Set it", "unit", example="t/ha"), {"unit": "under Units"})
    'No unit. Set it under Units, as in t/ha.'
    """
    if not remedy or remedy.answers:
        return statement
    advice = f"{remedy.advice} {controls.get(remedy.setting, '')}".strip()
    return f"{statement} {advice}{remedy.example and f', as in {remedy.example}'}."
