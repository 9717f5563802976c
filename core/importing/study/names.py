"""Numbering names, so that every spelling of one name has one number."""

from collections.abc import Callable, Sequence

import numpy as np
from natsort import index_natsorted

from stook.core.model.arrays import Ints
from stook.core.model.errors import StookError
from stook.core.model.spelling import fold

NO_UNIT = "no unit"
MAX_MODELS, MAX_MEMBERS, MAX_LEVELS = 1000, 2_000_000, 2_000_000


def name_key(name: str) -> str:
    """What all the spellings of one name have in common."""
    return name if name.isascii() and name.isdecimal() else fold(name).replace("_", " ")


def with_unit(name: str, unit: str) -> str:
    """A variable's name with the unit that sets it apart from another of that name."""
    return f"{name} ({unit or NO_UNIT})"


class Numbering:
    """Numbers for the names of one sort, such as cases. A name's label is its first spelling."""

    def __init__(
        self,
        plural: str,
        limit: int,
        renames: dict[str, str] | None = None,
        common: Callable[[str], str] = str,
    ) -> None:
        self.plural, self.limit, self.common = plural, limit, common
        self.renames = renames or {}
        self.labels: list[str] = []
        self.met: dict[str, None] = {}
        """The labels that files have named, in order."""
        self._by_spelling: dict[str, int] = {}
        self._by_name: dict[str, int] = {}
        self._by_whole = np.zeros(0, np.int32)
        # A rename holds for every spelling, unless it sets one apart, as "rht" to "rht tall" does.
        self._loosely = {
            name_key(old): new
            for old, new in self.renames.items()
            if name_key(old) not in name_key(new)
        }

    def renamed(self, text: str) -> str:
        """A name from a file as the user has renamed it, in its common spelling."""
        return self.common(self.renames.get(text) or self._loosely.get(name_key(text)) or text)

    def number(self, text: str) -> int:
        """The number of a name in a file, which may be renamed."""
        if text not in self._by_spelling:
            number = self._by_spelling[text] = self.number_as_is(self.renamed(text))
            self.met[self.labels[number]] = None
        return self._by_spelling[text]

    def number_as_is(self, label: str) -> int:
        """The number of a name that is settled, as those of a saved study are."""
        number = self._by_name.setdefault(name_key(label), len(self.labels))
        if number == len(self.labels):
            self.labels.append(label)
        if len(self.labels) > self.limit:
            raise StookError(
                f"A study can have {self.limit:,} {self.plural}, and these files name more, "
                f'such as "{label}". Check which column names them.'
            )
        return number

    def find(self, text: str) -> int | None:
        """The number of a name in a file, if it has one yet."""
        return self._by_name.get(name_key(self.renamed(text)))

    def alias(self, label: str, number: int) -> None:
        """Let a further name stand for a number."""
        self._by_name.setdefault(name_key(label), number)

    def numbers(self, texts: Sequence[str]) -> Ints:
        try:
            return np.fromiter(map(self._by_spelling.__getitem__, texts), np.int32, len(texts))
        except KeyError:
            return np.fromiter(map(self.number, texts), np.int32, len(texts))

    def numbers_of_whole(self, names: Ints) -> Ints:
        """The numbers of names such as "7", given as integers from 0 to the limit."""
        if (more := names.max(initial=0) + 1 - len(self._by_whole)) > 0:
            self._by_whole = np.pad(self._by_whole, (0, more), constant_values=-1)
        if (unknown := self._by_whole.take(names) < 0).any():
            new = np.unique(names[unknown])
            self._by_whole[new] = self.numbers(list(map(str, new.tolist())))
        return self._by_whole.take(names)

    def ranks(self) -> Ints:
        """Each name's place in natural order, where 2 comes before 10."""
        if all(label.isdecimal() or not label for label in self.labels):
            keys = [(len(label.lstrip("0")), label.lstrip("0")) for label in self.labels]
            return np.argsort(sorted(range(len(keys)), key=keys.__getitem__))
        return np.argsort(index_natsorted(self.labels))
