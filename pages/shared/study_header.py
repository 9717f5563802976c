"""The header of the pages that show a study: which study, variable, case and models."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, cast

from dash import html

from stook.components.figures.labels import abridged
from stook.components.figures.theme import COLOURS, Palette
from stook.components.selection import link
from stook.components.ui.context import address
from stook.components.ui.elements import Notice
from stook.components.ui.view import View
from stook.components.ui.widgets import entry_labels, folded, link_button
from stook.core.energy.findings import notable_models
from stook.core.energy.observed import ErrorModel, Form
from stook.core.model.block import OBSERVED, Variable
from stook.core.storage.store import Entry
from stook.core.storage.study import Study

_POOLED = "*"
EVERY_CASE = "All cases"


@dataclass(frozen=True)
class Scope:
    """What the header has chosen."""

    entry: Entry
    study: Study
    variable: Variable
    cases: list[str]
    """All that have the variable."""
    case: str
    """The chosen one or, if none is, the one with the most observations."""
    pooled: bool
    """Whether no case is chosen."""
    models: tuple[str, ...]
    palette: Palette

    @property
    def number(self) -> int:
        """The row of `case` in the study's design."""
        return self.study.design.case_named(self.case)

    @property
    def chosen_number(self) -> int | None:
        """`number`, or None if all cases are pooled."""
        return None if self.pooled else self.number

    @property
    def chosen_case(self) -> str | None:
        """The case, or None if all are pooled."""
        return None if self.pooled else self.case


def study_scope(view: View, *, daily: bool = False, one_case: bool = False) -> Scope | None:
    """Show the header. None means that there is nothing to look at, and the view says why.

    `daily` offers daily variables only; `one_case` doesn't offer all cases together.
    """
    entries = {entry.id: entry for entry in view.workspace.studies.entries()}
    asked = view.selection.text("study")
    if not entries or (asked and asked not in entries):
        title = "There is no such study" if asked else "There are no studies yet"
        view.add(Notice(title, "Open or upload one on the Studies page."))
        view.controls["notice"].append(
            html.A("Studies", href=address("studies"), className="button inside")
        )
        return None
    names = entry_labels(view.workspace, list(entries.values()))
    width = _width(names.values())
    entry = entries[view.select("study", "Study", names, where="header", clears="*", width=width)]
    study = view.workspace.study(entry.id)

    variables = [
        name for name in study.leading_variables() if not daily or study.variables[name].clock
    ]
    if not variables:
        view.add(Notice("This study has no daily variable", "Add simulations with a date column."))
        return None
    variable = view.select(
        "variable", "Variable", variables, where="header", clears="day", width=_width(variables)
    )

    unit = study.variables[variable].unit
    view.about = {"study": entry.name, "variable": variable, "unit": unit, "case": EVERY_CASE}

    numbers = study.cases_of(variable)
    cases = study.design.labels(numbers).tolist()
    seen = study.observations_of(variable)["case"].value_counts().reindex(numbers, fill_value=0)
    seen = seen.set_axis(cases)
    options = {} if one_case or len(cases) == 1 else {_POOLED: f"All {len(cases):,} cases"}
    shown = view.selection.one_of("shown", cases, seen.idxmax())
    default = _POOLED if options else shown
    options |= {case: case for case in cases}
    case = view.select("case", "Case", options, default, where="header", width=_width(cases))
    pooled = case == _POOLED and case not in cases
    if one_case and case != view.selection.text("case"):
        # It stays when the variable changes, while other pages go on pooling all cases.
        view.subject["shown"] = case

    models, palette = _models(view, study, observed=bool(seen.any()))
    chosen = seen.idxmax() if pooled else case
    return Scope(entry, study, study.variables[variable], cases, chosen, pooled, models, palette)


def error_model(view: View) -> ErrorModel:
    """Show the controls for the observations' error, and return what they choose."""
    forms = {
        "paper": "Gaussian at harvest, median in season",
        "gaussian": "Gaussian",
        "median": "Median",
        "replicates": "Raw replicates",
    }
    form = cast(Form, view.select("observed", "Observations as", forms, where="more", width=270))
    if form in ("median", "replicates"):
        return ErrorModel(form)
    label = "Error where none was measured (%)"
    return ErrorModel(
        form, view.number("error", label, low=0, high=100, where="more", width=220) or 0.0
    )


def fair_estimator(view: View) -> bool:
    """Show the choice of estimator, and return whether it is the fair one."""
    options = {"plain": "Plain (the paper's)", "fair": "Fair (unbiased)"}
    return view.toggle("estimator", "Estimator", options, where="more") == "fair"


def _width(names: Iterable[str]) -> int:
    """Pixels for a control that shows the longest name, within reason."""
    return min(max(140, 44 + 7 * max(map(len, names))), 280)


def _models(view: View, study: Study, observed: bool) -> tuple[tuple[str, ...], Palette]:
    """Show the keys that switch models on and off; return those that are on, and the palette."""
    without = view.selection.some_of("without", study.models)
    models = tuple(model for model in study.models if model not in without) or study.models
    many = len(study.models) > len(COLOURS)
    highlighted = _models_menu(view, study, models) if many else study.models
    palette, short = Palette(highlighted), abridged(study.models, 22)
    same_keys = {"highlight": highlighted} if many else {}

    def key(model: str) -> html.Button:
        dot = html.Span(className="dot", style={"background": palette.colour(model)})
        state: dict[str, Any] = {"aria-pressed": str(model in models).lower(), "title": model}
        # The browser works out the change, since an earlier click may not be answered yet.
        state |= {"data-toggle": link(without=model), "data-among": len(study.models)}
        return link_button([dot, short[model]], link(**same_keys), "key", **state)

    keys: list[Any] = [key(model) for model in highlighted]
    if observed:
        keys.append(html.Span([html.Span(className="dot observed"), OBSERVED], className="key"))
    view.controls["header"].append(html.Div(keys, className="keys"))
    return models, palette


def _models_menu(view: View, study: Study, models: tuple[str, ...]) -> tuple[str, ...]:
    """Show the menu, and give the models that have a colour: all those left, if they are few."""
    notable, most = view.workspace.result(notable_models, study), len(COLOURS)
    title, menu = f"{len(study.models)} models", view.controls["models"]
    if len(models) < len(study.models):
        menu.append(link_button(f"Bring all {title} back", link(without=None), "button primary"))
        title = f"{len(models)} of {title}"
    if len(models) > most:
        keyed = view.multiselect(
            "highlight", "Highlight", study.models, notable, where="models", most=most
        )
    else:
        chosen = view.selection.some_of("highlight", study.models)[:most]
        keyed = _seated(models, chosen or notable[: len(models)])
    view.multiselect("without", "Leave out", study.models, where="models")
    view.controls["header"].append(folded(title, menu, "models"))
    return tuple(keyed)


def _seated(models: Sequence[str], before: Sequence[str]) -> list[str]:
    """The models in their places, and so colours, from `before`; new ones fill vacant places."""
    new = (model for model in models if model not in before)
    return [*(model if model in models else next(new, model) for model in before), *new]
