"""Captions for paper, where nothing can be clicked."""

import re

_HINT = re.compile(
    r"(?:^|(?<=[.?] ))(?:(?:Choose|Click|Drag|Hover)\b.*?|[^.;]*More options)\.(?: |$)"
    r"|; More options [^.]*"
)


def for_paper(text: str) -> str:
    """The text without the sentences that only make sense on the screen.

    >>> for_paper("Yield in Pusa. Choose a case to see another. Dark is far. Click a cell.")
    'Yield in Pusa. Dark is far.'
    """
    return _HINT.sub("", text).strip()


def figure_caption(title: str, *parts: str) -> str:
    """A figure's title, subject and explanation as one paragraph for a journal.

    >>> figure_caption("Distances", "yield, all cases", "Dark is far; More options sets how far.")
    'Distances: yield, all cases. Dark is far.'
    """
    kept = filter(None, map(for_paper, parts))
    text = " ".join(part if part[-1] in ".?" else f"{part}." for part in kept)
    ending = "" if title.endswith("?") else ":" if text[:1].islower() else "."
    return f"{title}{ending} {text}".strip()
