"""Users' names, cut to fit a chart."""

import re
from collections import Counter
from collections.abc import Iterable

from stook.components.text.sentences import shortened

from .theme import plain


def labels(names: Iterable[str], limit: int) -> dict[str, str]:
    """Each name's `abridged` label, escaped for a chart."""
    return {name: plain(label) for name, label in abridged(names, limit).items()}


def abridged(names: Iterable[str], limit: int) -> dict[str, str]:
    """A label for each name, which passes the limit only to differ from the others.

    A long name gives up the words that most of the names have, and then its last ones.

    >>> names = ["DSSAT 4.8 CERES, as calibrated", "DSSAT 4.8 NWheat, as calibrated"]
    >>> list(abridged(names, 14).values())
    ['…CERES…', '…NWheat…']
    """
    words = {name: re.findall(r"[^ _/-]+[ _/-]*|[ _/-]+", name) for name in names}
    users = Counter(word for each in words.values() for word in set(map(_bare, each)))
    found = dict.fromkeys(words, "")
    while words:
        short = {name: _cut(each, users, len(found), limit) for name, each in words.items()}
        taken = Counter([*found.values(), *short.values()])
        found |= {n: label for n, label in short.items() if taken[label] == 1 or label == n}
        words, limit = {name: words[name] for name in words if name and not found[name]}, limit + 2
    return found


def _bare(word: str) -> str:
    return word.rstrip(" _/-,;")


def _cut(words: list[str], users: Counter[str], names: int, limit: int) -> str:
    """One name's label: its words, less those that most of the `names` share, until it fits."""
    counts = [users[_bare(word)] for word in words]
    if words and counts[0] <= names / 2:  # a first word that only a family of names has
        counts[0] = min(counts)
    # Equally common words go together, so that like names are cut alike.
    ranks = [(n, i if n == min(counts) else 0) for i, n in enumerate(counts)]
    label = "".join(words)
    for dropped in sorted(set(ranks))[:0:-1]:
        if len(label) <= limit:
            break
        kept = (word if rank < dropped else "…" for word, rank in zip(words, ranks, strict=True))
        label = re.sub(r"[ _/,;-]*…+", "…", "".join(kept))
        label = re.sub(r"(?:[ …](?:and|at|for|in|of|on|the|with))+…", "…", label)
    return shortened(label, limit)
