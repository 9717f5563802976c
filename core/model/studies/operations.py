"""The three operations that give a new view of a study: filter, spread over, and change."""

import csv
import re
from collections.abc import Iterable
from dataclasses import dataclass

from stook.core.model.errors import StookError

_CONDITION = re.compile(r"\s*(.+?)\s*(>=|<=|!=|==|[=<>≥≤≠])\s*(.+?)\s*")
_RANGE = re.compile(r"(-?\d+(?:\.\d+)?)\s*\.\.\s*(-?\d+(?:\.\d+)?)")
_TYPED = {"==": "=", "≥": ">=", "≤": "<=", "≠": "!="}
_IN_WORDS = {"=": "is", "!=": "is not", ">=": "≥", "<=": "≤", ">": ">", "<": "<"}


@dataclass(frozen=True)
class Condition:
    """A test of a factor, a covariate or a trait.

    >>> Condition.parse("site = A, B").levels
    ('A', 'B')
    >>> print(Condition.parse("temperature ≥ 25"), "|", Condition.of("site", ["A", "B, north"]))
    temperature>=25 | site=A,"B, north"
    """

    name: str
    relation: str
    """One of =, !=, <, <=, > and >=."""
    value: str
    """As typed. After = and != it may list levels, with commas between, or be a range: 1..5."""

    @staticmethod
    def parse(text: str) -> "Condition":
        if not (found := _CONDITION.fullmatch(text)):
            raise StookError(
                f'"{text}" is not a condition. Write it like scenario=ssp585, site=A,B or '
                "temperature>=25."
            )
        return Condition(found[1], _TYPED.get(found[2], found[2]), found[3])

    @staticmethod
    def of(name: str, levels: Iterable[object]) -> "Condition":
        """The condition that `name` is one of these levels."""
        texts = (str(level) for level in levels)
        safe = ('"' + t.replace('"', '""') + '"' if set(t) & set(',"') else t for t in texts)
        return Condition(name, "=", ",".join(safe))

    @property
    def levels(self) -> tuple[str, ...]:
        return tuple(text.strip() for text in next(csv.reader([self.value], skipinitialspace=True)))

    @property
    def ends(self) -> tuple[float, float] | None:
        """The two ends, if the value is a range."""
        found = _RANGE.fullmatch(self.value) if self.relation in ("=", "!=") else None
        return (float(found[1]), float(found[2])) if found else None

    @property
    def in_words(self) -> str:
        if self.ends:
            return f"{self.name} {_IN_WORDS[self.relation]} {self.value.replace('..', ' to ')}"
        return f"{self.name} {_IN_WORDS[self.relation]} {' or '.join(self.levels)}"

    def __str__(self) -> str:
        return f"{self.name}{self.relation}{self.value}"


@dataclass(frozen=True)
class Operations:
    """What makes a view. Changes are taken first, so that no filter removes their baseline; then
    the filter is applied, and then levels become members. It is false if it does nothing.

    >>> Operations.parse(["site=A,B"], ["year"], "scenario=historical").caption
    'Change from scenario historical; where site is A or B; spread over year.'
    """

    where: tuple[Condition, ...] = ()
    members_over: tuple[str, ...] = ()
    baseline: Condition | None = None

    @staticmethod
    def parse(
        where: Iterable[str] = (), members_over: Iterable[str] = (), baseline: str | None = None
    ) -> "Operations":
        """Read the texts of the commands' options, which the pages' addresses share."""
        return Operations(
            tuple(dict.fromkeys(map(Condition.parse, where))),
            tuple(dict.fromkeys(name.strip() for name in members_over)),
            Condition.parse(baseline) if baseline else None,
        )

    def __bool__(self) -> bool:
        return bool(self.where or self.members_over or self.baseline)

    def __add__(self, more: "Operations") -> "Operations":
        return Operations(
            tuple(dict.fromkeys(self.where + more.where)),
            tuple(dict.fromkeys(self.members_over + more.members_over)),
            more.baseline or self.baseline,
        )

    @property
    def caption(self) -> str:
        """A sentence that names every operation, or "" if there is none."""
        parts = []
        if self.baseline:
            parts.append(f"change from {self.baseline.in_words.replace(' is ', ' ', 1)}")
        if self.where:
            parts.append("where " + " and ".join(one.in_words for one in self.where))
        if self.members_over:
            parts.append("spread over " + " and ".join(self.members_over))
        text = "; ".join(parts)
        return text and f"{text[0].upper()}{text[1:]}."

    @property
    def options(self) -> list[str]:
        """The same as arguments of a command."""
        pairs = [("--where", str(condition)) for condition in self.where]
        pairs += [("--members-over", name) for name in self.members_over]
        pairs += [("--baseline", str(self.baseline))] if self.baseline else []
        return [text for pair in pairs for text in pair]
