"""Keyword arguments as a page's selection. What a page would pass over is refused here."""

import difflib
import math
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from stook.components.selection import Selection
from stook.components.text.sentences import listed
from stook.core.model.errors import StookError
from stook.core.model.studies.levels import level_text
from stook.pages.shared.bar import KEYS

_NOT_OPTIONS = ("study", "data", "view", "filter", *KEYS)
"""These say what was opened, which a call can't change."""
_MOST_CHOICES = 20


def texts_of(value: object) -> list[str]:
    """One value or several, as an address has them."""
    if isinstance(value, Iterable) and not isinstance(value, str):
        return [level_text(each) for each in value]
    return [level_text(value)]


@dataclass
class Options:
    """The keywords of one call, and what the page offered and took of them."""

    given: Mapping[str, object]
    offered: dict[str, Collection[str] | tuple[float, float]] = field(default_factory=dict)
    """By key: the choices, or the lowest and highest number."""
    taken: dict[str, list[list[str]]] = field(default_factory=dict)
    """By key: the values that the page went on with, each time that it asked."""

    @property
    def asked(self) -> dict[str, list[str]]:
        """The values by their keys in an address. None and an empty list ask for the default."""
        asked = {name: texts_of(value) for name, value in self.given.items() if value is not None}
        return {_key(name): texts for name, texts in asked.items() if texts}

    def selection(self, subject: Selection) -> Selection:
        """The selection to run the page with, which notes here what the page makes of it."""
        own = {key: texts for key, texts in self.asked.items() if _is_option(key)}
        return _NotedSelection(subject.changed(**own).query(), self)

    def note_controls(self, values: Mapping[str, object]) -> None:
        """Take the values that the page's controls show, which have the last word."""
        for key, value in values.items():
            self.offered.setdefault(key, ())
            self.taken[key] = [texts_of(value)]

    def described(self) -> dict[str, str]:
        """What each keyword takes, in words."""
        return {_keyword(key): self._takes(key) for key in self.offered if _is_option(key)}

    def check_values(self) -> None:
        """Refuse a value that the page has replaced by another."""
        for key, texts in self.asked.items():
            is_known = key in self.offered and _is_option(key)
            if is_known and set(texts) not in map(set, self.taken.get(key, ())):
                raise StookError(
                    f'{_keyword(key)}="{", ".join(texts)}" is not on offer here. '
                    f"It takes {self._takes(key)}."
                )

    def check_names(self, page: str) -> None:
        """Refuse a keyword that the page didn't ask for."""
        known = list(self.described())
        for name in (name for name in map(_keyword, self.asked) if name not in known):
            meant = "".join(
                f" Did you mean {m}?" for m in difflib.get_close_matches(name, known, 1)
            )
            raise StookError(
                f'{page} has no option "{name}" here.{meant} It has: {", ".join(sorted(known))}.'
            )

    def _takes(self, key: str) -> str:
        match self.offered[key]:
            case (float(low), float(high)):
                ends = ("from", low), ("up to", high)
                limits = (f" {word} {end:g}" for word, end in ends if math.isfinite(end))
                return "a number" + "".join(limits)
            case choices if choices:
                labels = choices if isinstance(choices, Mapping) else {}
                return listed([_choice(each, labels.get(each)) for each in choices], _MOST_CHOICES)
        return "text, as in the page's box"


class _NotedSelection(Selection):
    def __init__(self, query: str, options: Options) -> None:
        super().__init__(query)
        self._options = options

    def one_of(self, key: str, options: Collection[str], default: str | None = None) -> str:
        self._note(key, options, value := super().one_of(key, options, default))
        return value

    def some_of(self, key: str, options: Collection[str]) -> list[str]:
        self._note(key, options, values := super().some_of(key, options))
        return values

    def number(self, key: str, low: float = -math.inf, high: float = math.inf) -> float | None:
        self._note(key, (float(low), float(high)), value := super().number(key, low, high))
        return value

    def changed(self, **changes: str | Sequence[str] | None) -> Selection:
        """A report passes its selection on to the other pages, whose options are its own too."""
        return _NotedSelection(super().changed(**changes).query(), self._options)

    def _note(
        self, key: str, offered: Collection[str] | tuple[float, float], value: object
    ) -> None:
        if not self._options.offered.get(key):
            self._options.offered[key] = offered
        self._options.taken.setdefault(key, []).append(texts_of(value))


def _choice(value: object, label: object) -> str:
    """A value, with the page's words for it if they say more."""
    says_more = isinstance(label, str) and label.lower() != str(value).lower()
    return f'"{value}"' + f" ({label})" * says_more


def _is_option(key: str) -> bool:
    return key.partition(":")[0] not in _NOT_OPTIONS


def _key(keyword: str) -> str:
    """`with_` is the key "with", and `accept_rrmse` is "accept-rrmse"."""
    return keyword.removesuffix("_").replace("_", "-", 1)


def _keyword(key: str) -> str:
    return "with_" if key == "with" else key.replace("-", "_", 1)
