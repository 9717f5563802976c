"""The columns of a plain table of simulations whose role only the rows can tell."""

from stook.core.model.variables import KNOWN
from stook.core.readers.plain import factors
from stook.core.readers.plain.headings import variable_and_unit
from stook.core.readers.plain.summaries import names_statistic
from stook.core.readers.sheet import Column
from stook.core.tables.cells import is_date, is_missing
from stook.core.tables.header import SAMPLE_ROWS, UNNAMED

from .table_layout import TableLayout


def spare_columns(layout: TableLayout) -> list[str]:
    """Those that might be factors: covariates, what is left out, and variables of no known name."""
    if layout.native or layout.kind != "simulations":
        return []
    spare = [c for c in layout.columns if c.name not in layout.stated and _is_spare(layout, c)]
    values = layout.named("value")
    if {column.name for column in spare}.issuperset(values):
        spare = [column for column in spare if column.name != values[-1]]
    return [column.name for column in spare]


def open_columns(layout: TableLayout) -> tuple[str, ...]:
    """The spare columns that, in the first rows, are constant within each run or each case."""
    runs, covariates = layout.named("model", "member"), layout.named("covariate")
    cases = layout.named(*layout.case_roles) + layout.factor_columns
    return tuple(
        name
        for name in spare_columns(layout)
        if name not in covariates and any(_seems_constant(layout, name, by) for by in (runs, cases))
    )


def _is_spare(layout: TableLayout, column: Column) -> bool:
    name, table = column.name, layout.table
    if column.role == "value":
        variable = variable_and_unit(name)[0]
        own = column.variable == variable and not (column.model or column.member or column.case)
        if not own or variable in KNOWN:
            return False
    elif column.role != "ignore":
        return column.role == "covariate"
    if factors.is_factor_name(name) or factors.counts_replicates(name):
        return True
    statistic = names_statistic(name) and not factors.may_be_treatment(name)
    if name.startswith(UNNAMED) or factors.is_remark(name) or statistic:
        return False
    if table.holds_numbers(name):
        return not factors.is_result_name(name)
    return not any(map(is_date, table.sample(name)[:3]))


def _seems_constant(layout: TableLayout, name: str, keys: list[str]) -> bool:
    table = layout.table
    *places, last = (table.positions[column] for column in (*keys, name))
    rows = [row for row in table.rows[:SAMPLE_ROWS] if len(row) > max([last, *places])]
    pairs = {(*(row[at] for at in places), row[last]) for row in rows if not is_missing(row[last])}
    return len(pairs) == len({pair[:-1] for pair in pairs})
