"""Which cases and models meet a filter's conditions."""

import operator
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from stook.core.model.arrays import Mask
from stook.core.model.errors import NotFoundError, StookError
from stook.core.model.studies.design import LABEL, Design
from stook.core.model.studies.levels import as_factor, is_factor, level_text, name_among
from stook.core.model.studies.operations import Condition
from stook.core.model.studies.places import Places
from stook.core.model.words import quoted

MODEL = "model"
_ORDERS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}
_DATE = r"\d{4}-\d\d-\d\d"


def chosen(design: Design, where: Iterable[Condition]) -> tuple[Mask, Mask]:
    """Which cases and which models meet all the conditions. A missing attribute meets none."""
    cases, models = np.ones(len(design.cases), bool), np.ones(len(design.models), bool)
    of_cases, of_models = (*design.factors, *design.covariates), (*design.traits, MODEL)
    for condition in where:
        name = name_among(condition.name, (*of_cases, *of_models, LABEL))
        if (name := name or design.column(condition.name.casefold())) is None:
            raise NotFoundError(f'There is no "{condition.name}" to filter by. {_choices(design)}')
        if condition.ends and design.places and name == design.places.names[1]:
            cases &= _between_meridians(design.places, condition, *condition.ends)
        elif name in design.cases:
            cases &= meets(design.cases[name], condition)
        elif name == LABEL:
            cases &= _labelled(design, condition)
        else:
            names = design.models.index.to_series(name=MODEL)
            models &= meets(design.models.get(name, names), condition)
    return cases, models


def factor_named(design: Design, name: str) -> str:
    """The factor that is meant; `NotFoundError` if there is none."""
    if found := name_among(name, design.factors):
        return found
    what, how = "is not", ""
    if name_among(name, design.covariates):
        what, how = "is a covariate, not", ' To make it one, import it with the role "factor".'
    known = f"The factors are {quoted(design.factors)}" if design.factors else "The study has none"
    raise NotFoundError(f'"{name}" {what} a factor. {known}.{how}')


def meets(column: pd.Series, condition: Condition) -> Mask:
    """Which of a column's values meet the condition."""
    if condition.ends and _is_numeric(column.cat.categories if is_factor(column) else column):
        return _within(column, condition, *condition.ends)
    if condition.relation in _ORDERS and not is_factor(column) and _is_numeric(column):
        return _ordered(pd.Index(column), condition)
    factor = column.array if is_factor(column) else as_factor(column)
    if condition.relation in _ORDERS:
        met = _ordered(factor.categories, condition)
    else:
        met = _listed(factor.categories, condition) ^ (condition.relation == "!=")
    return np.asarray(np.append(met, False).take(factor.codes))


def _within(column: pd.Series, condition: Condition, first: float, last: float) -> Mask:
    """A range that runs backwards goes round, as the days from 300 to 60 do."""
    above = meets(column, Condition(condition.name, ">=", repr(first)))
    below = meets(column, Condition(condition.name, "<=", repr(last)))
    inside = above & below if first <= last else above | below
    return inside if condition.relation == "=" else ~inside & column.notna().to_numpy()


def _between_meridians(places: Places, condition: Condition, west: float, east: float) -> Mask:
    """The cases from one longitude eastward to another, whether counted to 360 or from −180."""
    width = 360 if east - west >= 360 else (east - west) % 360
    beyond = np.round(places.longitude - west, 9) % 360 - width
    return np.asarray(
        (beyond < 1e-9 if condition.relation == "=" else beyond >= 1e-9)[places.of_case]
    )


def _is_numeric(values: pd.Series | pd.Index) -> bool:
    return bool(pd.api.types.is_numeric_dtype(values) and not pd.api.types.is_bool_dtype(values))


def _ordered(values: pd.Index, condition: Condition) -> Mask:
    """Compare numbers, or dates in ISO form, with the condition's value."""
    compare, value = _ORDERS[condition.relation], condition.value
    if not _is_numeric(values) and values.astype(str).str.fullmatch(_DATE).all():
        if not pd.Index([value]).str.fullmatch(_DATE).all():
            raise StookError(f'In {condition}, "{value}" is not a date such as {values[0]}.')
        return np.asarray(compare(values.astype(str), value))
    numbers = pd.to_numeric(values, errors="coerce").to_numpy()
    if len(values) and np.isnan(numbers).all():
        raise StookError(
            f'"{condition.name}" has names, which have no order. Choose with = from '
            f"{quoted(map(level_text, values))}."
        )
    if np.isnan(limit := _number(value)):
        raise StookError(f'In {condition}, "{value}" is not a number.')
    return np.asarray(compare(numbers, limit))


def _listed(levels: pd.Index, condition: Condition) -> Mask:
    """Which of the levels the condition lists. One that is not there is an error."""
    met = np.zeros(len(levels), bool)
    as_one = not _is_numeric(levels) and _spelt(levels, condition.value).any()
    for text in [condition.value] if as_one else condition.levels:
        if not (found := _spelt(levels, text)).any():
            known = quoted(map(level_text, levels))
            raise NotFoundError(f'"{condition.name}" has no level "{text}". It has {known}.')
        met |= found
    return met


def _spelt(levels: pd.Index, text: str) -> Mask:
    """The level that the text stands for: exactly if there is one, or else nearly."""
    if _is_numeric(levels):
        exact = np.asarray(levels == _number(text))
        near = np.isclose(levels, _number(text), rtol=1e-7, atol=0)  # as single precision is
    else:
        exact = np.asarray(levels.astype(str) == text)
        near = np.asarray(levels.astype(str).str.casefold() == text.casefold())
    return exact if exact.any() else near


def _number(text: str) -> float:
    return float(pd.to_numeric(text.replace("−", "-"), errors="coerce"))


def _labelled(design: Design, condition: Condition) -> Mask:
    """The cases that a condition names, in a design whose labels follow from its factors."""
    if condition.relation in _ORDERS:
        raise StookError(f"Cases have no order. {_choices(design)}")
    met = np.zeros(len(design.cases), bool)
    met[[design.case_named(label) for label in condition.levels]] = True
    return met ^ (condition.relation == "!=")


def _choices(design: Design) -> str:
    kinds: dict[str, Sequence[str]] = {
        "factors": design.factors,
        "covariates": design.covariates,
        "traits": design.traits,
    }
    listed = [f"the {kind} {quoted(names)}" for kind, names in kinds.items() if names]
    return f"There are {'; '.join([*listed, quoted([LABEL]) + ' and ' + quoted([MODEL])])}."
