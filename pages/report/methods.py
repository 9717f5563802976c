"""A report's methods, gathered from the results that it shows."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from stook.components.text.sentences import listed
from stook.components.ui.elements import Element, Result

Part = tuple[str, str]
"""A variable, and a group of its cases or ""."""


def paragraphs(pages: Mapping[str, Mapping[Part, Sequence[Element]]]) -> list[str]:
    """A paragraph for each page, led by its title, with what no page before it has said."""
    said: set[str] = set()
    written = []
    for title, parts in pages.items():
        if new := [sentence for sentence in _sentences(parts) if sentence not in said]:
            written.append(" ".join([f"{title}.", *new]))
            said.update(new)
    return written


def _sentences(parts: Mapping[Part, Sequence[Element]]) -> list[str]:
    """The methods of one page, from its elements for each variable and group that it was shown for.

    Every sentence is said once. One that holds for only some of the parts names them.
    """
    order: list[str] = []
    holds_for: dict[str, set[Part]] = defaultdict(set)
    for part, elements in parts.items():
        own = dict.fromkeys(s for e in elements if isinstance(e, Result) for s in e.methods)
        place = len(order)
        for sentence in reversed(own):  # a new one goes before the next that is already there
            if sentence not in holds_for:
                order.insert(place, sentence)
            place = order.index(sentence)
            holds_for[sentence].add(part)
    return [_limited(sentence, holds_for[sentence], list(parts)) for sentence in order]


def _limited(sentence: str, some: set[Part], parts: Sequence[Part]) -> str:
    """The sentence, with the variables and groups that it holds for, unless that is plain."""
    variables = list(dict.fromkeys(variable for variable, _ in parts))
    names = []
    for variable in variables:
        groups = [part[1] for part in parts if part[0] == variable]
        held = [group for group in groups if (variable, group) in some]
        if held == groups:
            names.append(variable)
        elif held:
            names.append(f"{variable} with " * (len(variables) > 1) + listed(held, 12))
    said = all(re.search(rf"(?<!\w){re.escape(name)}(?!\w)", sentence) for name in names)
    return sentence if said or names == variables else f"{sentence[:-1]} (for {'; '.join(names)})."
