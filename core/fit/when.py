"""Which part of the season the models are judged on."""

import numpy as np

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.observed import ErrorModel
from stook.core.model.block import END, Variable
from stook.core.storage.parts import on_cluster
from stook.core.storage.study import Study

from .matched import Matched, is_observed, matched
from .scoring import IN_WORDS, When

_STAGES = ("stage", "zadoks", "bbch", "dvs")


def whens(variable: Variable, found: Matched | None) -> list[When]:
    """What a variable can be judged on, the default first. `found` are its observations, if any.

    The end of the season leads, or the many small values before it would outvote the harvest.
    It says little of what dies back, or of a stage, which every model ends at maturity.
    """
    end_matters = variable.after_end != "zero" and variable.name not in _STAGES
    if variable.clock is None:
        return ["end"]
    if found is None or not (scored := found.scored).any():
        has_end = variable.final or variable.after_end == "keep"
        options: list[When] = ["end", "all"] if has_end else ["all"]
        return options if end_matters else options[::-1]
    undated = scored & (found.time == END)
    if undated.sum() == scored.sum():
        return ["end"]
    present = [when for when in IN_WORDS if (found.cells_in(when) & scored).any()]
    # The course of a single case says more than its last sample does.
    enough = undated.any() or len(np.unique(found.case[scored])) > 1
    default = "end" if "end" in present and enough and end_matters else "all"
    return sorted(present, key=lambda when: when != default)


@cached(title="Matching the observations")
@on_cluster
def whens_of(study: Study, variable: str, errors: ErrorModel, *, work: Work = LOCAL) -> list[When]:
    """The `whens` of a study's variable."""
    about = study.variable(variable)
    needed = about.clock and is_observed(study, variable)
    return whens(about, matched(study, variable, errors, work=work) if needed else None)


def unmatched(variable: str, when: When | None) -> str:
    """The message for a variable of which no observation can be scored."""
    part = f" {IN_WORDS[when]}" if when and when != "all" else ""
    return f'No observation of "{variable}"{part} matches a simulated case and date.'


def other_dates(variable: str, when: When, others: int) -> list[str]:
    """A note that the default part of the season leaves out some `others` of the observations."""
    if not others:
        return []
    return [
        f'"{variable}" is judged {IN_WORDS[when]}. Set "when" to "all" to include its other '
        f"observations ({others:,})."
    ]
