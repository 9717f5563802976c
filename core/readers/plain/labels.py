"""Taking apart a heading that says whose values a column holds, and of which variable."""

import re
from collections.abc import Collection, Iterator

from stook.core.model.block import OBSERVED
from stook.core.model.units import crop_in
from stook.core.model.variables import KNOWN
from stook.core.readers.sheet import Column

from .headings import (
    common_name,
    is_treatment,
    key,
    means_observed,
    means_simulated,
    variable_and_unit,
)
from .summaries import names_statistic

UNKNOWN = "value"
"""The variable of values that nothing names."""
AS_A_NUMBER = " (as a number)"
FILLERS = {"mean", "average", "avg", "value", "values", "data", "field"}
REPLICATE = re.compile(r"(r|rep|replicate|block)? ?\d\d?", re.IGNORECASE)
_ABOUT_THE_ROW = re.compile(
    r"(plot|case|site|row)?(no|nr|number|id)|row|lat(itude)?|lon(g|gitude)?|.+(date|doy)"
)


def names_observations(model: str) -> bool:
    """Whether a name that stands among models' is the observations'.

    >>> [names_observations(name) for name in ("Observed yield", "measured data", "obs weather")]
    [True, True, False]
    """
    name, variable = whose(without_fillers(model))
    return means_observed(name) and (not variable or variable in KNOWN)


def whose(label: str, variables: Collection[str] = ()) -> tuple[str, str | None]:
    """The model in a heading, and the variable if it names a common one or one of these.

    >>> [whose(label, ["height"]) for label in ("Height DSSAT", "Obs rep 2", "APSIM 7")]
    [('DSSAT', 'height'), ('Obs', None), ('APSIM 7', None)]
    """
    side = side_and_rest(label)
    if side and means_observed(side[0]) and REPLICATE.fullmatch(side[1]):
        return side[0], None
    others = [name for name in variables if not REPLICATE.fullmatch(name)]
    return model_and_variable(label, others) or side or (label, None)


def model_and_variable(label: str, others: Collection[str] = ()) -> tuple[str, str] | None:
    """The model and the variable in a label that names a known variable, or one of `others`.

    >>> model_and_variable("Yield_CERES-Wheat"), model_and_variable("obs LAI")
    (('CERES-Wheat', 'yield'), ('obs', 'lai'))
    """
    for model, variable in () if label.removesuffix(AS_A_NUMBER) in KNOWN else halves(label):
        alike = (name for name in others if key(name) == key(variable))
        if known := common_name(variable) or next(alike, None):
            return model, known
    return None


def halves(label: str) -> Iterator[tuple[str, str]]:
    """Every way to cut a label between words, with the two parts in either order."""
    for gap in re.finditer(r"[ _.]", label):
        before, after = label[: gap.start()], label[gap.end() :]
        yield from ((after, before), (before, after))


def side_and_rest(label: str) -> tuple[str, str] | None:
    """The word for "simulated" or "observed" that begins or ends a label, and the rest.

    >>> side_and_rest("plant_height_obs"), side_and_rest("Anthesis sim (DAP)")
    (('obs', 'plant height'), ('sim', 'Anthesis (DAP)'))
    """
    before, bracket, within = label.partition(" (")
    words = words_in(before)
    for side, rest in ((words[0], words[1:]), (words[-1], words[:-1])) if words[1:] else ():
        if is_side(side):
            return side, " ".join(rest) + bracket + within
    return None


def is_side(label: str) -> bool:
    """Whether a label says only "simulated" or "observed", the two sides of a comparison."""
    return means_observed(label) or means_simulated(label)


def model_named(label: str) -> str | None:
    """The model that a label names; None for "simulated", which leaves that to the file's name."""
    return OBSERVED if means_observed(label) else None if means_simulated(label) else label


def may_be_model(column: Column) -> bool:
    """Whether a column is not a variable, a date or a treatment that stands beside the models."""
    heading = variable_and_unit(column.name)[0]
    side = side_and_rest(heading)
    if side and side[1].lower() not in FILLERS and names_statistic(side[1]):
        return False
    return not (heading in KNOWN or is_treatment(heading) or _ABOUT_THE_ROW.fullmatch(key(heading)))


def without_fillers(label: str) -> str:
    """A simulated or observed column's label without words that tell no columns apart.

    >>> [without_fillers(label) for label in ("Observed mean wheat yield", "mean height")]
    ['Observed yield', 'mean height']
    """
    words = words_in(label)
    kept = [word for word in words if word.lower() not in FILLERS and not crop_in(word)]
    return " ".join(kept) if kept != words and any(map(is_side, words)) else label


def words_in(label: str) -> list[str]:
    return re.findall(r"[^ _.,:]+", label)
