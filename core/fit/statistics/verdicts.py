"""Accepting or rejecting a model, and saying where the indices disagree."""

import functools
import itertools
from collections.abc import Mapping

import numpy as np
import pandas as pd

from stook.core.model.errors import StookError
from stook.core.model.words import quoted

from .indices import INDICES

Thresholds = Mapping[str, float]

CONVENTIONS = {key: index.threshold for key, index in INDICES.items() if index.threshold}
LEADING = tuple(key for key, index in INDICES.items() if index.leads)
_AGREEMENTS = sorted(
    (key for key in INDICES if INDICES[key].kind == "agreement"),
    key=lambda k: not INDICES[k].lenient,
)
_MOST_NAMED = 3


def thresholds_by_variable(texts: list[str], units: Mapping[str, str]) -> dict[str, Thresholds]:
    """`parse_thresholds` for each variable of `units`; a text such as "yield:rmse=1" is for one.

    A threshold that has a unit and names no variable is in the unit of the first variable, and
    holds only for the variables in that unit.
    """
    first, unit = next(iter(units.items()))
    own: dict[str, list[str]] = {variable: [] for variable in units}
    for text in sorted(texts, key=lambda text: ":" in text):  # so that the particular one wins
        named, _, setting = (part.strip() for part in text.rpartition(":"))
        variables = [name for name in units if named.casefold() in ("", name.casefold())]
        if not variables:
            raise StookError(f'"{named}" is not one of the observed variables, {quoted(units)}.')
        index = INDICES.get(setting.partition("=")[0].strip().lower())
        if not named and index and index.has_unit:
            variables = [name for name in units if name == first or units[name] == unit != ""]
        for variable in variables:
            own[variable].append(setting)
    return {variable: parse_thresholds(settings) for variable, settings in own.items()}


def parse_thresholds(texts: list[str]) -> dict[str, float]:
    """The conventions, changed by texts such as "rrmse=15"; "r2=" drops that threshold."""
    thresholds = dict(CONVENTIONS)
    for text in texts:
        key, _, value = (part.strip() for part in text.lower().partition("="))
        if key not in INDICES:
            raise StookError(f'"{key}" is not an index. The indices are: {", ".join(INDICES)}.')
        if text.strip().endswith("="):
            thresholds.pop(key, None)
        elif np.isfinite(number := pd.to_numeric(value, errors="coerce")):
            thresholds[key] = float(number)
        else:
            raise StookError(f'The threshold "{text}" needs a number, as in {key}=0.7.')
    return thresholds


def accepted(table: pd.DataFrame, thresholds: Thresholds) -> pd.DataFrame:
    """For each index that has a threshold: 1 if it accepts the row, 0 if not, NaN if undefined."""
    keys = [key for key in INDICES if key in thresholds]
    passes = {key: INDICES[key].accepts(table[key].to_numpy(), thresholds[key]) for key in keys}
    return pd.DataFrame(passes, table.index, dtype=float).where(table[keys].notna())


def with_verdicts(table: pd.DataFrame, thresholds: Thresholds = CONVENTIONS) -> pd.DataFrame:
    """Add `verdict` (accept, reject or nothing) and `remark` to a table of indices."""
    passes = accepted(table, thresholds).reindex(columns=list(INDICES))
    leading = passes[list(LEADING)].min(axis=1)
    verdict = leading.map({1: "accept", 0: "reject"}).astype(object).where(leading.notna(), "")
    agreements = passes[_AGREEMENTS]
    biased = (passes["r2"] == 1) & (passes[["pbias", "me"]].min(axis=1) == 0)
    bias = table["pbias"].abs().map("{:.0f}%".format).where(table["pbias"].notna(), "far")
    side = np.where(table["me"] > 0, " too high", " too low")
    rejected, fine = leading == 0, leading == 1
    passed, failed = _labels(agreements == 1), _labels(agreements == 0)
    cancelling = table["me"].abs() < table["rmse"] / 4
    remarks = [
        (biased, "High R², but " + bias + side + "."),
        (rejected & (passed != ""), "Yet passes " + passed + "."),
        (fine & (table["ef"] <= 0), "Yet no better than the observed mean."),
        (fine & table["ef"].notna() & (failed != ""), "Yet fails " + failed + "."),
        (rejected & cancelling, "Its errors cancel in ME."),
    ]
    remark = pd.Series("", table.index, dtype=object).case_when(remarks)  # the first that applies
    return table.assign(verdict=verdict, remark=remark)


def _labels(chosen: pd.DataFrame) -> pd.Series:
    """Each row's chosen indices in words: their labels or, if they are many, the first two."""

    def worded(row: tuple[bool, ...]) -> str:
        labels = [INDICES[key].label for key in itertools.compress(chosen.columns, row)]
        return (
            ", ".join(labels)
            if len(labels) <= _MOST_NAMED
            else f"{labels[0]}, {labels[1]} and more"
        )

    rows = map(tuple, chosen.to_numpy().tolist())
    return pd.Series(list(map(functools.cache(worded), rows)), chosen.index, dtype=object)
