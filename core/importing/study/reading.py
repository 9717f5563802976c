"""The pass over an import's files, parsed on all cores and collected in order."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from stook.core.compute.executor import LocalExecutor
from stook.core.compute.kernel import CORES
from stook.core.compute.work import Work
from stook.core.importing.sources import Given
from stook.core.model.block import END, time_labels
from stook.core.model.errors import Remedy, StookError
from stook.core.tables.table import Piece

from .assembly.blocks import Conflict, as_dates, differ
from .inputs import Inputs
from .layout.planner import Layout, Planner
from .layout.small_files import in_batches
from .report import Log
from .rows.base_study import Saved
from .rows.coding import Rows, code_cases, code_rows, pieces
from .rows.collector import MODEL_BITS, MODEL_MASK, STUDY, Collector
from .rows.covariates import Facts

_THREADS = min(CORES + 1, 8)  # the extra one fills the gaps while others wait for the GIL


class _Cases(NamedTuple):
    """A table of cases."""

    facts: Facts
    native: bool
    """Whether a model wrote it, and not the user."""


_Task = Callable[[], tuple[Rows | _Cases, float]]


class Reading:
    def __init__(self, inputs: Inputs, given: list[Given], found: Collector, work: Work) -> None:
        self.inputs, self.given, self.found, self.work = inputs, given, found, work
        self.saved = Saved(inputs.base, inputs.replacing, found, work) if inputs.base else None

    def collect(self, log: Log) -> None:
        stated = []
        if self.saved:
            self.saved.claim_names()
        for coded in self._from_files(log, "Reading files"):
            if not isinstance(coded, Rows):
                self.found.describe(coded.facts)
                stated += [] if coded.native else [coded.facts]
            elif coded.values.size:
                self.found.add(coded)
            else:
                log.skipped.append(f"{coded.file}: it has column names but no rows.")
        if self.saved:
            self.saved.collect()
            for facts in stated:  # the user's word counts more than the study's
                self.found.describe(facts)

    def _from_files(self, log: Log, label: str) -> Iterator[Rows | _Cases]:
        self.work.progress(label, 0)
        for coded, share in LocalExecutor().map(lambda task: task(), self._tasks(log), _THREADS):
            yield coded
            self.work.progress(label, share)

    def _tasks(self, log: Log) -> Iterator[_Task]:
        sown = self.saved.sowing_dates if self.saved else {}
        planner = Planner(self.given, self.inputs.mapping, log, sown)
        done, total = 0, max(sum(file.size for file in self.given), 1)
        for layouts, size in in_batches(self.given, planner):
            for layout in filter(None, map(self._narrowed, layouts)):
                for parse in pieces(layout):
                    yield functools.partial(_coded, layout, parse, done / total, size / total)
            done += size

    def _narrowed(self, layout: Layout) -> Layout | None:
        """Without the columns of variables that aren't wanted."""
        if not self.found.only or layout.kind == "cases" or "variable" in layout.constants:
            return layout
        columns = tuple(c for c in layout.columns if not c.variable or self.found.wants(c.variable))
        layout = replace(layout, columns=columns)
        return layout if layout.named("value") else None

    def explained(self, conflict: Conflict) -> StookError:
        """Read everything again, to find where the two values stand."""
        found, variable = self.found, conflict.variable
        places = self._places(conflict)
        here, value = next(places)
        if conflict.cause:
            return StookError(f"{here}: {conflict.cause}")
        there, other = next((p for p in places if differ(np.array(p[1]), np.array(value))), ("", 0))
        member = found.members.labels[conflict.run >> MODEL_BITS]
        model = found.models.labels[conflict.run & MODEL_MASK]
        day = time_labels(np.array([conflict.time]), variable.clock)[0]
        what = (
            f'{variable.name} of "{model}"{member and f", member {member},"} in '
            f'"{found.cases.labels[conflict.case]}"'
            + ("" if conflict.time == END else f" on {'day ' * (variable.clock == 'days')}{day}")
        )
        cause = f"{there}: the {what} is {other:.9g} here, but {value:.9g} in {here}."
        if STUDY in (here, there):
            return StookError(cause, Remedy("To replace what the study holds, say so", "replace"))
        if not conflict.run & MODEL_MASK:
            return StookError(
                f"{cause} Only repeats within one file, or numbered ones, are replicates."
            )
        if here.partition(", row")[0] == there.partition(", row")[0]:
            return StookError(
                f"{cause} Remove one, or add a column such as member or date to tell them apart.",
                Remedy(
                    'If there is one, head it "member" or "treatment", or set its role', "mapping"
                ),
            )
        advice = "If the files are different models, cases or members, say what their paths tell"
        return StookError(cause, Remedy(advice, "names", example="{member}/*"))

    def _places(self, conflict: Conflict) -> Iterator[tuple[str, float]]:
        variable, cases = conflict.variable, [conflict.case, *conflict.cases]
        saved = self.saved.rows() if self.saved else ()
        sources = (saved, self._from_files(Log(self.inputs.mapping), "Finding a conflict"))
        for rows in (rows for source in sources for rows in source):
            if not isinstance(rows, Rows) or rows.echo or not rows.values.size:
                continue
            at = self.found.number(rows)
            series, time = (np.broadcast_to(a, rows.values.shape) for a in (at.series, rows.time))
            hits = np.isin(at.case, cases) & (at.run == conflict.run) & ~np.isnan(at.values)
            for number in variable.factors.keys() & set(np.unique(at.series).tolist()):
                mine = np.argwhere(hits & (series == number))
                times = time[*mine.T]
                if number in variable.from_days and len(mine):
                    times = as_dates(self.found, variable, number, conflict.case, times)
                mine = mine[times == conflict.time]
                values = variable.converted(number, at.values[*mine.T])
                for first in np.sort(np.unique(values, return_index=True)[1]):
                    yield rows.place(*mine[first]), float(values[first])


def _coded(
    layout: Layout, parse: Callable[[], Piece], before: float, weight: float
) -> tuple[Rows | _Cases, float]:
    piece = parse()
    share = before + weight * piece.share
    if layout.kind == "cases":
        return _Cases(code_cases(layout, piece), layout.native), share
    return code_rows(layout, piece), share
