"""The pass over an import's files, parsed on all cores and collected in order."""

import functools
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from stook.core.compute.executor import LocalExecutor
from stook.core.compute.kernel import CORES
from stook.core.compute.work import Work
from stook.core.importing.sources import InputFile
from stook.core.model.errors import Place
from stook.core.tables.table import Piece

from .layout.planner import LayoutPlanner, TableLayout
from .layout.small_files import in_batches
from .report import ReportBuilder
from .rows.base_study import BaseStudy
from .rows.coding import CodedCases, CodedRows, code_cases, code_rows, pieces
from .rows.collector import CollectedRows

_THREADS = min(CORES + 1, 8)  # the extra one fills the gaps while others wait for the GIL
_Task = Callable[[], tuple[CodedRows | CodedCases, float]]
"""Parses and codes one piece of a table. Also gives the share of all bytes that is then read."""


@dataclass(frozen=True)
class RowReader:
    """Reads the rows of an import's files, and of the study that they are added to."""

    files: list[InputFile]
    base: BaseStudy | None
    collected: CollectedRows
    work: Work

    def collect(self) -> None:
        """Put all rows and covariates into `collected`."""
        stated, report = [], self.collected.report
        has_rows: dict[Place, bool] = {}
        if self.base:
            self.base.claim_names()
        for coded in self._from_files(report, "Reading files"):
            if isinstance(coded, CodedCases):
                self.collected.describe(coded.covariates)
                stated += [] if coded.native else [coded.covariates]
            elif coded.values.size:
                self.collected.add(coded)
                has_rows[coded.table] = True
            else:  # other pieces of the table may have some
                has_rows.setdefault(coded.table, False)
        empty = (table for table, filled in has_rows.items() if not filled)
        report.skipped += [f"{table}: it has column names but no rows." for table in empty]
        if self.base:
            self.base.collect()
            for covariates in stated:  # the user's word counts more than the study's
                self.collected.describe(covariates)

    def read_again(self) -> Iterator[CodedRows]:
        """All rows once more, the study's first, to find a conflict among them."""
        yield from self.base.rows() if self.base else ()
        again = self._from_files(ReportBuilder(self.collected.report.mapping), "Finding a conflict")
        yield from (rows for rows in again if isinstance(rows, CodedRows))

    def _from_files(self, report: ReportBuilder, label: str) -> Iterator[CodedRows | CodedCases]:
        self.work.progress(label, 0)
        for coded, share in LocalExecutor().map(lambda task: task(), self._tasks(report), _THREADS):
            yield coded
            self.work.progress(label, share)

    def _tasks(self, report: ReportBuilder) -> Iterator[_Task]:
        planner = LayoutPlanner(self.files, report, self.base.sowing_dates if self.base else {})
        done, total = 0, max(sum(file.size for file in self.files), 1)
        for layouts, size in in_batches(self.files, planner):
            for layout in filter(None, map(self._narrowed, layouts)):
                for parse in pieces(layout):
                    yield functools.partial(_coded, layout, parse, done / total, size / total)
            done += size

    def _narrowed(self, layout: TableLayout) -> TableLayout | None:
        """The layout without the variables that aren't wanted; None if that leaves no values."""
        if not self.collected.only or layout.kind == "cases" or "variable" in layout.constants:
            return layout
        columns = (c for c in layout.columns if not c.variable or self.collected.wants(c.variable))
        layout = replace(layout, columns=tuple(columns))
        return layout if layout.named("value") else None


def _coded(
    layout: TableLayout, parse: Callable[[], Piece], before: float, weight: float
) -> tuple[CodedRows | CodedCases, float]:
    piece, code = parse(), code_cases if layout.kind == "cases" else code_rows
    return code(layout, piece), before + weight * piece.share
