"""The filter that a study opens with, and what takes its place."""

from collections.abc import Iterable
from dataclasses import replace

from .levels import name_among
from .operations import Condition, Operations

EVERY_LEVEL = "*"
"""As in `warming=*`, which keeps all cases, and so only lifts the opening filter."""


def with_opening(asked: Operations, opens_with: Iterable[str]) -> Operations:
    """The operations to apply: those asked for, and the opening filter on the names they lack.

    >>> def caption(*asked, **more):
    ...     return with_opening(Operations.parse(asked, **more), ["warming=0"]).caption
    >>> caption("site=Pusa"), caption("warming=*"), caption(baseline="warming=0")
    ('Where warming is 0 and site is Pusa.', '', 'Change from warming 0.')
    """
    conditions = *asked.where, *filter(None, [asked.baseline])
    named = [*(condition.name for condition in conditions), *asked.members_over]
    opening = [c for c in map(Condition.parse, opens_with) if not name_among(c.name, named)]
    own = [c for c in asked.where if (c.relation, c.value) != ("=", EVERY_LEVEL)]
    return replace(asked, where=(*opening, *own))
