"""Turning what the user changed on the import screen into a mapping."""

import glob
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Literal

from stook.core.model.spelling import tidy
from stook.core.readers.sheet import Column, Kind, Role

from .mapping import Mapping, Rule
from .report import Group

Sort = Literal["model", "case", "variable"]


OWN, TWINS = "own", "twins"
"""What a correction is for: a group's tables, or all that have its columns. Or one `/path`."""


def rule_for(mapping: Mapping, group: Group, scope: str = OWN) -> Rule:
    """The mapping's rule for just the tables in that scope, or a blank one."""
    covering = [
        r for r in mapping.tables if r.header and r.covers(group.first, group.header, group.sheet)
    ]
    if scope == OWN and any(rule.is_exact for rule in covering):
        scope = f"/{group.first}"
    sheet = group.sheet if group.by_sheet and scope != TWINS else None
    blank = Rule({OWN: group.files, TWINS: "*"}.get(scope, glob.escape(scope)), group.header, sheet)
    if scope == OWN and not group.twins:  # more files may have come since, changing the pattern
        return next((rule for rule in covering if rule.sheet == sheet), blank)
    alike = (r for r in mapping.tables if Rule(r.files, r.header, r.sheet) == blank)
    return next(alike, blank)


def with_table(
    mapping: Mapping,
    group: Group,
    kind: Kind | Literal["skip"],
    columns: Sequence[Column],
    names: str,
    constants: dict[Role, str],
    scope: str = OWN,
) -> Mapping:
    """The mapping with a rule for what differs from how the group was read."""
    before = rule_for(mapping, group, scope)
    changed = [new for new, old in zip(columns, group.columns, strict=True) if new != old]
    after = replace(
        before,
        kind=before.kind if kind == group.kind else kind,
        columns=tuple({column.name: column for column in (*before.columns, *changed)}.values()),
        names=before.names if names == group.names else names,
        constants={role: tidy(name) for role, name in constants.items() if tidy(name)},
    )
    if after == before:
        return mapping
    rules = [*(rule for rule in mapping.tables if rule != before), after]
    # What is said of one path stays last, and so overrides what is said of many.
    return replace(mapping, tables=tuple(sorted(rules, key=lambda rule: rule.is_exact)))


def renames(mapping: Mapping) -> dict[Sort, dict[str, str]]:
    return {"model": mapping.models, "case": mapping.cases, "variable": mapping.variables}


def with_names(mapping: Mapping, changes: Iterable[tuple[Sort, str, str]]) -> Mapping:
    """The mapping with renames: each a sort of name, a name, and its new one or "" for none."""
    result = {sort: dict(names) for sort, names in renames(mapping).items()}
    for sort, old, new in changes:
        names, new = result[sort], tidy(new)
        if not new or new == old:
            names.pop(old, None)
        elif names.get(old) != new:
            # Names that had become the old one follow it.
            names.update({name: new for name, to in names.items() if to == old} | {old: new})
    return replace(
        mapping, models=result["model"], cases=result["case"], variables=result["variable"]
    )


def with_units(mapping: Mapping, units: dict[str, str]) -> Mapping:
    """The mapping with these variables' units. A unit of "" takes back what was said."""
    merged = mapping.units | {name: tidy(unit) for name, unit in units.items()}
    return replace(mapping, units={name: unit for name, unit in merged.items() if unit})


def without_file(mapping: Mapping, path: str) -> Mapping:
    """The mapping with a rule that leaves a file out."""
    return replace(mapping, tables=(*mapping.tables, Rule(f"/{glob.escape(path)}", kind="skip")))
