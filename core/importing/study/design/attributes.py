"""The design's three tables, from all that the files say of cases, members and models."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pandas as pd
import pyarrow as pa

from stook.core.importing.study.rows.attributes import are_names
from stook.core.importing.study.rows.case_keys import BASE_CASE, CASE
from stook.core.importing.study.rows.collector import ANY, Authority, CollectedRows, Told
from stook.core.model.arrays import Ints
from stook.core.model.block import END
from stook.core.model.errors import StookError
from stook.core.model.spelling import fold
from stook.core.model.studies.design import LABEL, NO_RUNS, Design
from stook.core.model.studies.factors import with_likely_factors
from stook.core.model.studies.levels import as_factor, plain
from stook.core.model.words import quoted
from stook.core.readers.plain.factors import is_setting, meaning, only_describes
from stook.core.tables import cells

from .cases import Cases
from .matching import CaseMatcher

_SOWING_NAMES = re.compile(r"(sowing|planting)([ _.]?date)?|date[ _.](of.)?sowing|pdate?|sdate?")


def study_design(collected: CollectedRows, matcher: CaseMatcher) -> Design:
    """The design of the cases, members and models. Notes the roles that it settles."""
    design, simulated = _of_cases(collected, matcher), np.flatnonzero(collected.simulating[1:]) + 1
    return replace(
        design,
        members=_of_runs(collected, "parameter", simulated),
        models=_of_runs(collected, "trait", simulated).drop(columns="member").set_index("model"),
        opens_with=collected.report.mapping.opens_with,
    )


def sowing_days(collected: CollectedRows, matcher: CaseMatcher) -> pd.Series:
    """By case, simulated or not, the sowing date in days since 1970, where a covariate gives it."""
    found = [pd.Series([], dtype=np.int64)]
    for name, told in _by_name(collected.told, "covariate", "factor"):
        if _SOWING_NAMES.fullmatch(name.lower()):
            cases, values = _in_cases(told, matcher, keeping=True)
            codes, texts = pd.factorize(values)
            days = np.array([_day(str(text)) for text in texts], np.int64)[codes]
            found.insert(0, pd.Series(days, cases)[days != END])
    every = pd.concat(found)
    return every[~every.index.duplicated(keep="last")]


def _day(text: str) -> int:
    order = cells.order_shown([text]) or "day-first"
    return cells.day_of(text, order) if cells.is_date(text) else END


def _by_name(told: Iterable[Told], *roles: str) -> Iterator[tuple[str, list[Told]]]:
    """What is told of each attribute, under its first spelling, so that the last word counts."""
    alike: dict[str, list[Told]] = defaultdict(list)
    saved = (Authority.STUDY, Authority.REPLACED_STUDY)
    for one in sorted(told, key=lambda one: one.authority not in saved):
        if one.role in roles and len(one.values):
            alike[fold(one.name).replace("_", " ")].append(one)
    for some in alike.values():
        # Among the rows of values, the first one counts.
        passing = [_reversed(t) for t in reversed(some) if t.authority == Authority.ROWS_OF_VALUES]
        others = [t for t in some if t.authority != Authority.ROWS_OF_VALUES]
        yield some[0].name, sorted(passing + others, key=lambda one: one.authority)


def _reversed(told: Told) -> Told:
    keys = ("case", "model", "member", "values")
    return told._replace(**{key: getattr(told, key)[::-1] for key in keys})


def _in_cases(told: list[Told], matcher: CaseMatcher, keeping: bool) -> tuple[Ints, np.ndarray]:
    mentions = np.concatenate([one.case for one in told])
    rows, cases = matcher.matched(mentions, observed=False, keeping=keeping)
    return cases, np.concatenate([one.values for one in told]).take(rows)


def _of_cases(collected: CollectedRows, matcher: CaseMatcher) -> Design:
    cases = matcher.cases
    columns, naming = _named(cases)
    taken = {meaning(name): name for name in columns}
    doubtful = []
    for name, told in _by_name(collected.told, "covariate", "factor"):
        own = taken.get(meaning(name))
        if own in (LABEL, *naming):
            continue
        at, values = _in_cases(told, matcher, keeping=False)
        if not len(at):
            continue
        column = np.full(cases.count, np.nan, object if own else values.dtype)
        column[at] = values
        if own:  # some tables have it as a part of their cases' names
            known = plain(pd.Series(columns[own]))
            columns[own] = as_factor(_typed(own, np.where(known.isna(), column, known)))
            continue
        typed, last = _typed(name, column), told[-1]
        stated = next((one for one in reversed(told) if one.stated), None)
        if last.authority == Authority.OWN_TABLE and not last.stated:
            is_factor = (stated and stated.role == "factor") or _is_factor(name, typed)
        else:
            is_factor = (
                stated.role == "factor" if stated else is_setting(name) and _is_factor(name, typed)
            )
            doubtful += [name] * (stated is None and not is_factor)
        columns[name] = as_factor(typed) if is_factor else typed
    design = Design(pd.DataFrame(columns, pd.RangeIndex(cases.count), copy=False), naming=naming)
    if doubtful and not naming and cases.count:
        likely = with_likely_factors(Design(design.cases[[*design.factors, *doubtful]]))
        design = replace(design, cases=design.cases.assign(**likely.cases))
    collected.report.settled |= dict.fromkeys(map(meaning, design.factors), "factor")
    return design


def _named(cases: Cases) -> tuple[dict[str, object], tuple[str, ...]]:
    """The columns of the labels and of their parts; and the naming, if no label is stored."""
    names = {part: cases.book.headings[part] for part in cases.codes} | {CASE: BASE_CASE}
    columns: dict[str, object] = {names[part]: cases.factor(part) for part in cases.codes}
    own = cases.codes.get(CASE)
    unique = own is not None and np.bincount(own[own > 0]).max(initial=0) < 2
    if unique or (own is not None and not own.all()):
        del columns[BASE_CASE]
    elif cases.stored is None:
        return columns, tuple(names[part] for part in cases.naming)
    return {LABEL: pd.array(cases.labels(np.arange(cases.count)), "str")} | columns, ()


def _typed(name: str, values: np.ndarray) -> pd.Series:
    """The values as numbers if all of them are, and otherwise as text."""
    if values.dtype == object:
        codes, distinct = pd.factorize(values)
        texts = [*map(cells.text_of, distinct), ""]
        words = pd.Series(pd.array([text or None for text in texts], "str").take(codes))
        if are_names(name, texts):
            return words
        numbers = None
        with suppress(cells.CellError):
            numbers = cells.numbers(pa.array(texts), "point")
        if numbers is None:
            return words
        values = numbers[codes]
    whole = (values == values.round()).all() and (abs(values) < 2**53).all()
    return pd.Series(values.astype(np.int64) if whole else values, copy=False)


def _is_factor(name: str, column: pd.Series) -> bool:
    """Whether a column of a table of cases holds names or whole numbers whose levels repeat."""
    if meaning(name) in ("site", "year"):
        return True
    numeric = pd.api.types.is_numeric_dtype(column)
    if column.hasnans or (numeric and not pd.api.types.is_integer_dtype(column)):
        return False
    counts = column.value_counts()
    levels = counts.index[:50].tolist()
    if len(counts) < 2 or only_describes(name, levels):
        return False
    if not numeric and all(map(cells.is_date, levels)):
        return 2 * len(counts) <= len(column) and meaning(name) != "sowing"
    return bool(counts[counts > 1].sum() >= (len(column) / 3 if numeric else 2))


def _of_runs(collected: CollectedRows, role: str, simulated: Ints) -> pd.DataFrame:
    """The parameters or the traits of the simulated models: model, member, and a column each."""
    columns, strangers = {}, set[int]()
    for name, told in _by_name(collected.told, role):
        rows = pd.concat(
            pd.DataFrame({"model": t.model, "member": t.member, "value": t.values}).assign(
                passing=t.authority == Authority.ROWS_OF_VALUES,
                asked=t.authority == Authority.OWN_TABLE,
            )
            for t in told
        )
        rows["member"] = ANY if role == "trait" else rows["member"]
        if (shared := rows["model"] == ANY).any():
            each = pd.DataFrame({"model": simulated})
            crossed = rows[shared].drop(columns="model").merge(each, how="cross")
            rows = pd.concat([crossed, rows[~shared]])
        known = rows["model"].isin(simulated)
        strangers.update(rows["model"][~known & rows["asked"]])
        rows = rows[known]
        _refuse_changing(collected, name, role, rows[rows["passing"]])
        rows = rows.drop_duplicates(["model", "member"], keep="last")
        if len(rows):
            index = pd.MultiIndex.from_frame(rows[["model", "member"]])
            columns[name] = _typed(name, rows["value"].to_numpy()).set_axis(index)
    if strangers and not collected.only:
        names = quoted(collected.models.labels[model] for model in sorted(strangers))
        collected.report.notes.append(
            f"No simulation has the models {names}, whose {role}s are given."
        )
    if not columns:
        return NO_RUNS.copy()
    table = pd.concat(columns, axis=1)
    model, member = (table.index.get_level_values(key).to_numpy() for key in ("model", "member"))
    models, members = collected.models, collected.members
    order = np.lexsort((np.append(members.ranks(), -1)[member], models.ranks()[model]))
    keys = {
        "model": pd.array(models.labels, "str").take(model),
        "member": pd.array([*members.labels, ""], "str").take(member),
    }
    whole = pd.concat([pd.DataFrame(keys), table.reset_index(drop=True)], axis=1)
    return whole.take(order).reset_index(drop=True)


def _refuse_changing(collected: CollectedRows, name: str, role: str, rows: pd.DataFrame) -> None:
    rows = rows.drop_duplicates(["model", "member", "value"])
    if (again := rows.duplicated(["model", "member"]).to_numpy()).any():
        model, member = rows[["model", "member"]].to_numpy()[again.argmax()]
        run = f'"{collected.models.labels[model]}"'
        if member != ANY and collected.members.labels[member]:
            run += f", member {collected.members.labels[member]},"
        raise StookError(f'"{name}" is no {role}, since {run} has several values of it.')
