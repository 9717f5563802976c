"""The header's choice of one case or all, among a few cases or among millions."""

from contextlib import suppress

import numpy as np

from stook.components.ui.view import View
from stook.components.ui.widgets import fitting_width
from stook.core.model.errors import NotFoundError
from stook.core.model.studies.case_search import matching
from stook.core.storage.study import Study

_POOLED = "*"
_MOST_LISTED, _SUGGESTED = 1_000, 30


def choose_case(view: View, study: Study, variable: str, one_case: bool) -> int | None:
    """Show the choice among a variable's cases, and return it. None is all of them together.

    A page of `one_case` shows the most observed one until another is chosen.
    """
    design, cases = study.design, study.cases_of(variable)

    def named(key: str) -> int | None:
        with suppress(NotFoundError):
            if (label := view.selection.text(key)) and (case := design.case_named(label)) in cases:
                return case
        return None

    asked = chosen = named("case")
    if asked is None and (one_case or len(cases) == 1):
        chosen = most_observed(study, variable) if (earlier := named("shown")) is None else earlier
    label = "" if chosen is None else design.label(chosen)
    if one_case and asked is None:
        # It stays when the variable changes, while other pages go on pooling all cases.
        view.subject["shown"] = label
    every = f"All {len(cases):,} cases"
    if len(cases) <= _MOST_LISTED:
        labels = design.labels(cases).tolist()
        options = {} if one_case or len(cases) == 1 else {_POOLED: every}
        options |= dict(zip(labels, labels, strict=True))
        view.select(
            "case", "Case", options, label or _POOLED, where="header", width=fitting_width(labels)
        )
    else:
        found = matching(design, view.selection.text("case") * (asked is None), cases)
        suggestions = design.labels(found[:_SUGGESTED]).tolist()
        empty = f"{every}; type to find one"
        view.text(
            "case", "Case", label, where="header", suggestions=suggestions, empty=empty, width=260
        )
    return chosen


def most_observed(study: Study, variable: str) -> int:
    """The first of a variable's cases that have the most observations of it."""
    cases, observed = study.cases_of(variable), study.observations_of(variable)["case"]
    return int(cases[np.argmax(np.bincount(observed, minlength=cases[-1] + 1)[cases])])
