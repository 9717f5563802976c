"""Which simulated cases an observation, or a row of a table of cases, is about.

It may name fewer parts than the simulations do. A row of covariates then holds for every case
that agrees with it. An observation holds only for those that could have been observed.
"""

import functools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from stook.core.importing.study.rows.case_keys import CASE, Mentions
from stook.core.importing.study.rows.keys import Distinct, Join
from stook.core.model.arrays import Ints
from stook.core.model.studies.levels import combined, first_rows
from stook.core.model.words import quoted
from stook.core.readers.plain.factors import names_the_trial, observed_levels

from .cases import Cases, spellings

Pairs = tuple[Ints, Ints]
"""Places in a list, each with a case that it matches."""
_Finder = Callable[[Mentions], Pairs]
_NONE: Ints = np.zeros(0, np.int64)


class CaseMatcher:
    """Matches mentions to cases. Those that match none are numbered on after the simulated."""

    def __init__(
        self, cases: Cases, renamed: Callable[[str], str] | None, notes: list[str]
    ) -> None:
        self.cases, self.book, self.renamed, self.notes = cases, cases.book, renamed, notes
        self.strays = self._stray_keys = pa.array([], pa.large_string())
        """The labels of the cases that no simulation has."""
        self._finders: dict[object, Callable[..., Pairs]] = {}

    def label(self, case: int) -> str:
        return str(self.labels(np.array([case]))[0].as_py())

    def labels(self, cases: Ints) -> pa.Array:
        """The labels of some rising cases, simulated or not."""
        simulated, strays = np.split(cases, [cases.searchsorted(self.cases.count)])
        known = [self.cases.labels(simulated), self.strays.take(strays - self.cases.count)]
        return pa.concat_arrays(known)

    def case_of(self, mentions: Ints) -> Ints:
        """The simulated case of each mention that names one in full, or −1."""
        found = np.full(len(mentions), -1)
        rows, cases = self.matched(mentions, observed=False, keeping=False)
        found[rows] = cases
        return found

    def matched(self, mentions: Ints, observed: bool, keeping: bool = True) -> Pairs:
        """The cases of these mentions, in their order. Strays are left out unless `keeping`."""
        if ((known := self.cases.of_mention.take(mentions)) >= 0).all():
            return np.arange(len(mentions)), known.astype(np.int64)
        wanted = np.zeros(self.book.count, bool)
        wanted[mentions] = True
        found = [(_NONE, _NONE)]
        for table in self.cases.tables:
            if len(asked := np.flatnonzero(wanted[table.where])):
                table = table.at(asked)
                rows, cases = self.pairs(table, observed, keeping, numbered=True)
                found.append((table.numbers_at(rows), cases))
        sources, targets = map(np.concatenate, zip(*found, strict=True))
        if np.array_equal(sources, mentions):
            return np.arange(len(mentions)), targets
        rows, places = Join(sources, self.book.count).pairs(mentions)
        return rows, targets.take(places)

    def pairs(
        self, table: Mentions, observed: bool, keeping: bool, numbered: bool = False
    ) -> Pairs:
        """The cases of a flat table's mentions, by the first way of matching that finds any."""
        left, found = np.arange(len(table.numbers)), [(_NONE, _NONE)]
        ways = [self._as_simulated] * numbered + list(self._ways(table, observed))
        for way in ways + [self._as_strays] * keeping:
            if len(left):
                rows, cases = way(table if len(left) == len(table.numbers) else table.at(left))
                found.append((left.take(rows), cases))
                left = np.delete(left, rows)
        rows, cases = map(np.concatenate, zip(*found, strict=True))
        return rows, cases

    def _ways(self, table: Mentions, observed: bool) -> Iterator[_Finder]:
        cases, known = self.cases, self.cases.codes
        if not cases.count:
            return
        own = tuple(p for p in table.codes if p in known or p not in table.optional)
        by_label = functools.partial(
            self._finder(self._label_finder, (), (), observed), parts=self._spelt(table)
        )
        if self.renamed:
            yield by_label
        if own and known.keys() >= set(own):
            yield lambda table: self._finder(self._levels_finder, own, observed)(table)
        yield by_label
        if CASE in own:  # it may be the whole label, with the factors repeated beside it
            yield functools.partial(
                self._finder(self._label_finder, (), (), observed), parts=[CASE]
            )
        trial = tuple(p for p in cases.naming or known if p in own or self._names_trial(p))
        if lacking := tuple(p for p in known if p not in trial and p not in own):
            spelt = [p for p in own if p in trial or p not in known]
            yield functools.partial(
                self._finder(self._label_finder, trial, lacking, observed), parts=spelt
            )
        for part in sorted(table.optional.intersection(own)):
            yield functools.partial(self._without_blank, part, observed)
        if table.origin.loose:
            yield self._by_path

    def _finder(
        self, make: Callable[..., Callable[..., Pairs]], *how: object
    ) -> Callable[..., Pairs]:
        """What `make` gives, made once."""
        if (make, how) not in self._finders:
            self._finders[make, how] = make(*how)
        return self._finders[make, how]

    def _names_trial(self, part: str) -> bool:
        return part == CASE or names_the_trial(self.book.headings[part])

    def _spelt(self, table: Mentions) -> list[str]:
        """The parts of a table that are in its cases' labels."""
        named = self.cases.naming or [p for p, c in self.cases.codes.items() if (c != c[0]).any()]
        unknown = [p for p in table.codes if p not in self.cases.codes and np.ptp(table.codes[p])]
        return [p for p in table.codes if p not in table.optional or p in named or p in unknown]

    def _as_simulated(self, table: Mentions) -> Pairs:
        cases = self.cases.of_mention[table.where]
        rows = np.flatnonzero(cases >= 0)
        return rows, cases[rows]

    def _levels_finder(self, parts: tuple[str, ...], observed: bool) -> _Finder:
        """Finds the cases that have the same levels of these parts."""
        sizes = [len(self.book.levels[part].labels) for part in parts]
        if math.prod(sizes) >= 2**62:
            return lambda table: (_NONE, _NONE)

        def keys(codes: dict[str, Ints]) -> Ints:
            key = codes[parts[0]].astype(np.int64)
            for part, size in zip(parts[1:], sizes[1:], strict=True):
                key *= size
                key += codes[part]
            return key

        lacking = tuple(part for part in self.cases.codes if part not in parts)
        among, remark = self._eligible(lacking, observed)
        join = Join(keys(self.cases.codes)[among], math.prod(sizes))
        return lambda table: self._among(among, join.pairs(keys(table.codes)), remark)

    def _label_finder(
        self, trial: tuple[str, ...], lacking: tuple[str, ...], observed: bool
    ) -> Callable[..., Pairs]:
        """Finds the cases by their labels or, given the `trial` parts, by what those spell."""
        cases = self.cases

        @functools.cache
        def index() -> tuple[pa.Array, Join, Ints | slice, str]:
            among, remark = self._eligible(lacking, observed)
            codes = {part: cases.codes[part][among] for part in trial or cases.naming}
            if not codes:
                labels = cases.labels(np.arange(cases.count)[among], folded=True)
                return labels, Join(np.arange(len(labels)), len(labels) + 1), among, remark
            groups = combined(codes.values(), len(next(iter(codes.values()))))
            first = first_rows(groups)
            labels = self.book.labels({p: c[first] for p, c in codes.items()}, folded=True)
            return labels, Join(groups, len(labels) + 1), among, remark

        def find(table: Mentions, parts: list[str]) -> Pairs:
            if not self.renamed and tuple(parts) == cases.naming and not trial:
                return _NONE, _NONE  # their levels have been compared
            labels, join, among, remark = index()
            spelt = spellings(self.book, table, parts, self.renamed)[1]
            found = pc.index_in(spelt, labels).fill_null(len(labels)).to_numpy()
            return self._among(among, join.pairs(found), remark)

        return find

    def _among(self, among: Ints | slice, pairs: Pairs, remark: str) -> Pairs:
        if remark and (len(pairs[0]) or among is _NONE):
            self.notes.append(remark)
        return pairs if isinstance(among, slice) else (pairs[0], among.take(pairs[1]))

    def _eligible(self, lacking: tuple[str, ...], observed: bool) -> tuple[Ints | slice, str]:
        """The cases that a row which lacks these parts may be about, and a note that says so."""
        keep, said = np.ones(1, bool), []
        for part in lacking if observed else ():
            labels, heading = self.book.levels[part].labels, self.book.headings[part]
            used = Distinct([self.cases.codes[part]], len(labels), len(labels)).keys
            levels = [labels[level] for level in used]
            if self._names_trial(part):
                if self.cases.stored is None and part in self.cases.naming:
                    return _NONE, ""
                if self.cases.stored is not None:
                    keep = keep & (self.cases.codes[part] == 0)
                continue
            if not (real := observed_levels(heading, levels)):
                return _NONE, (
                    f'The observations don\'t say which "{heading}" they are of '
                    f"({quoted(levels, 5)}), so they match no case. Give them that column."
                )
            if len(real) < len(levels):
                keep = keep & np.isin(labels, real).take(self.cases.codes[part])
                said.append(f"{heading} {quoted(filter(None, real), 5) or 'blank'}")
            elif len(real) > 1:
                said.append(f"every {heading}")
        remark = f"The observations are compared with the runs of {' and '.join(said)}."
        return slice(None) if keep.all() else np.flatnonzero(keep), remark * bool(said)

    def _without_blank(self, part: str, observed: bool, table: Mentions) -> Pairs:
        """Match the rows that leave a factor blank, as if they had no such column."""
        blank = np.flatnonzero(table.codes[part] == 0)
        codes = {other: levels[blank] for other, levels in table.codes.items() if other != part}
        if not (len(blank) and codes):
            return _NONE, _NONE
        rest = replace(table.at(blank), codes=codes, optional=table.optional - {part})
        rows, cases = self.pairs(rest, observed, keeping=False)
        return blank.take(rows), cases

    def _by_path(self, table: Mentions) -> Pairs:
        """The case of a file that names none: the only simulated one, or the one in its path."""
        if self.cases.count == 1:
            return np.arange(len(table.numbers)), np.zeros(len(table.numbers), np.int64)
        labels = self.cases.labels(np.arange(self.cases.count), folded=True)
        labels, found = pc.replace_substring(labels, "-", " "), []
        for row, path in enumerate(
            spellings(self.book, table, [CASE], self.renamed)[1].to_pylist()
        ):
            words = path.replace("/", " ").replace("-", " ").split()
            spans = [" ".join(words[a:b]) for b in range(len(words) + 1) for a in range(b)]
            within = pc.index_in(pa.array(sorted(spans, key=len), labels.type), labels).drop_null()
            found += [(row, case) for case in within.to_pylist()[-1:]]
        rows, cases = np.array(found, np.int64).reshape(-1, 2).T
        return rows, cases

    def _as_strays(self, table: Mentions) -> Pairs:
        parts = self._spelt(table) if self.cases.count else list(table.codes)
        labels, keys = spellings(self.book, table, parts, self.renamed)
        every = pa.concat_arrays([self._stray_keys, keys]).dictionary_encode()
        numbers, before = every.indices.to_numpy(), len(self.strays)
        self.strays = pa.concat_arrays([self.strays, labels]).take(first_rows(numbers))
        self._stray_keys = every.dictionary
        return np.arange(len(keys)), numbers[before:] + self.cases.count
