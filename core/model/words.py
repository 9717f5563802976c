"""Lists of users' names in messages."""

from collections.abc import Iterable


def quoted(names: Iterable[str], most: int = 20) -> str:
    """The names in quotation marks, with a count in place of those after the first `most`.

    >>> quoted(["A", "B", "C"], most=2)
    '"A", "B" and 1 more'
    """
    texts = [f'"{name}"' for name in names]
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
