"""The bar above every study page: filter, spread over, and change from a baseline.

The address holds them as `where`, `over` and `baseline`, in the words of the commands' options.
"""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import Any

import pandas as pd
from dash import html

from stook.components.selection import Selection, link
from stook.components.text.sentences import counted
from stook.components.ui.elements import Notice
from stook.components.ui.view import View
from stook.components.ui.widgets import folded, link_button
from stook.core.model.errors import StookError
from stook.core.model.studies.design import Design
from stook.core.model.studies.levels import is_factor, level_text, name_among, plain
from stook.core.model.studies.opening import EVERY_LEVEL, with_opening
from stook.core.model.studies.operations import Condition, Operations
from stook.core.storage.study import Study

KEYS = "where", "over", "baseline"
_RESET = link(**dict.fromkeys(KEYS))
_AT_HAND = 8
"""How many names the filter shows without being asked."""
_FEW_NUMBERS, _MOST_BASELINES, _MOST_LEVELS = 12, 200, 2_000


def asked_for(selection: Selection) -> Operations:
    """The operations in an address, without the filter that its study opens with."""
    return Operations.parse(
        selection.texts("where"), selection.texts("over"), selection.text("baseline")
    )


def asking(selection: Selection, more: Operations) -> Selection:
    """The selection with further operations."""
    both = asked_for(selection) + more
    baseline = str(both.baseline) if both.baseline else None
    return selection.changed(
        where=[*map(str, both.where)], over=both.members_over, baseline=baseline
    )


def viewed_study(view: View, whole: Study, opening: bool) -> Study | None:
    """Show the bar, and return the view that it asks for. None means that the page says why not.

    Without `opening`, the filter that the study opens with is passed over.
    """
    opens_with = whole.design.opens_with if opening else ()
    asked, applied, study = Operations(), Operations(), None
    try:
        applied = with_opening(asked := asked_for(view.selection), opens_with)
        study = whole.under(applied)
    except StookError as error:
        view.add(Notice("There is nothing to show", error.statement, "warning", "no-view"))
        back = [
            link_button(f"Remove “{words}”", undo)
            for words, undo in _parts(asked, applied, opens_with)
        ]
        back.append(link_button("Reset the view", _RESET, "button primary"))
        view.controls["no-view"].append(html.Div(back, className="controls"))
    view.caption = applied.caption if study else ""
    design = whole.design
    menus = [
        _filter(view, design, applied),
        _spread(design, applied),
        _baseline(view, design, applied),
    ]
    chips: list[Any] = [_chip(words, undo) for words, undo in _parts(asked, applied, opens_with)]
    if study and applied:
        chips.append(html.Span(_left(study, whole), className="left"))
    if applied != with_opening(Operations(), opens_with):
        chips.append(link_button("Reset", _RESET, "reset"))
    if parts := [*(menu for menu in menus if menu is not None), *chips]:
        name: dict[str, Any] = {"aria-label": "View of the study"}
        view.controls["bar"].append(html.Div(parts, id="bar", role="group", **name))
    return study


def _parts(
    asked: Operations, applied: Operations, opens_with: Sequence[str]
) -> Iterator[tuple[str, str]]:
    """Each operation in words, with the link that takes it away. A name's conditions are one."""
    opening = [Condition.parse(text).name for text in opens_with]
    for name in dict.fromkeys(condition.name for condition in applied.where):
        others = [str(condition) for condition in asked.where if condition.name != name]
        lifted = [f"{name}={EVERY_LEVEL}"] if name_among(name, opening) else []
        own = {c.relation + c.value: c for c in applied.where if c.name == name}.values()
        ends = {condition.relation: condition.value for condition in own}
        words = " and ".join(condition.in_words for condition in own)
        if len(own) == 2 and ends.keys() == {">=", "<="}:
            words = f"{name} {ends['>=']} to {ends['<=']}"
        yield words, link(where=others + lifted)
    for name in applied.members_over:
        yield f"spread over {name}", link(over=[n for n in applied.members_over if n != name])
    if applied.baseline:
        caption = Operations(baseline=applied.baseline).caption
        yield caption[0].lower() + caption[1:-1], link(baseline=None)


def _chip(words: str, undo: str) -> html.Button:
    name = {"aria-label": f"Remove: {words}", "title": f"Remove: {words}"}
    return link_button([html.Span(words), "×"], undo, "chip", **name)


def _left(study: Study, whole: Study) -> str:
    """How many cases and models the view has."""
    cases, models = len(study.design.cases), len(study.models)
    text = counted(len(whole.design.cases), "case")
    if study.operations.members_over:
        text = counted(cases, "case")
    elif cases < len(whole.design.cases):
        text = f"{cases:,} of {text}"
    return text + f", {models} of {len(whole.models)} models" * (models < len(whole.models))


def _filter(view: View, design: Design, applied: Operations) -> html.Details | None:
    columns = {name: design.cases[name] for name in design.factors}
    columns |= {name: design.models[name] for name in design.traits}
    columns |= {name: design.cases[name] for name in design.covariates}
    if not columns:
        return None
    conditions = [(name_among(condition.name, columns), condition) for condition in applied.where]
    shown = [*list(columns)[:_AT_HAND], *(name for name, _ in conditions if name)]
    if others := [name for name in columns if name not in shown]:
        choices = {"-": "Choose…"} | {name: name for name in others}
        shown.append(view.select("filter", "Filter by another", choices, where="other filter"))
    for name in (name for name in dict.fromkeys(shown) if name in columns):
        _condition(view, name, columns[name], {c.relation: c for n, c in conditions if n == name})
    hint = html.P("Keep only some cases or models. An empty box keeps all.")
    return folded(
        "Filter", [hint, *view.controls["filter"], *view.controls["other filter"]], "filter"
    )


def _condition(view: View, name: str, column: pd.Series, given: dict[str, Condition]) -> None:
    """Show the controls for one name. assets/controls.js writes their values into `where`."""
    levels = column.cat.categories if is_factor(column) else pd.Index(column.dropna())
    numeric = pd.api.types.is_numeric_dtype(levels) and not pd.api.types.is_bool_dtype(levels)
    if numeric and len(levels) and (len(levels) > _FEW_NUMBERS or not is_factor(column)):
        for relation, word, end in ((">=", "from", levels.min()), ("<=", "to", levels.max())):
            value = None
            with suppress(KeyError, ValueError):
                value = float(given[relation].value)
            key, label = f"where:{name}{relation}", f"{name} {word}"
            view.number(key, label, value, where="filter", width=188, empty=f"{end:.6g}")
        return
    texts = [level_text(level) for level in plain(pd.Series(levels.unique()))[: _MOST_LEVELS + 1]]
    if len(texts) > _MOST_LEVELS:
        typed = given["="].value if "=" in given else ""
        view.text(f"where:{name}=", name, typed, where="filter", suggestions=texts[:20])
        return
    options = {Condition.of(name, [text]).value: text for text in texts}
    kept = given["="].levels if "=" in given else ()
    picked = [value for value, text in options.items() if text in kept]
    view.multiselect(f"where:{name}=", name, options, picked, where="filter", empty="All")


def _spread(design: Design, applied: Operations) -> html.Details | None:
    def toggle(factor: str) -> html.Button:
        state: dict[str, Any] = {"aria-pressed": str(factor in applied.members_over).lower()}
        state |= {"data-toggle": link(over=factor), "data-among": len(design.factors) + 1}
        return link_button(factor, "?", **state)

    hint = html.P(
        "Treat a factor's levels as members. Spread over the years, for example, and each "
        "model's single runs at a site become a distribution."
    )
    factors = [name for name in design.factors if len(design.cases[name].cat.categories) > 1]
    return folded("Spread over", [hint, *map(toggle, factors)], "over") if factors else None


def _baseline(view: View, design: Design, applied: Operations) -> html.Details | None:
    coordinates = design.column("latitude"), design.column("longitude")
    counts = {name: len(design.cases[name].cat.categories) for name in design.factors}
    factors = sorted(
        (
            name
            for name, n in counts.items()
            if 1 < n <= _MOST_BASELINES and name not in coordinates
        ),
        key=counts.__getitem__,
    )
    options = {
        str(Condition.of(name, [level])): f"{name}: {level}"
        for name in factors
        for level in design.levels(name)
    }
    if applied.baseline:
        options.setdefault(str(applied.baseline), applied.baseline.in_words)
    if not options:
        return None
    view.select("baseline", "Baseline", options, "", where="baseline", width=390, empty="None")
    hint = html.P(
        "Show each run's change from the same model's mean at this level, such as the historical "
        "scenario. The pages then compare how the models respond."
    )
    return folded("Change from", [hint, *view.controls["baseline"]], "baseline")
