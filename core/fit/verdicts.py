"""Accepting or rejecting a model, and saying where the indices disagree."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from ..errors import StookError
from .indices import INDICES

Thresholds = Mapping[str, float]

CONVENTIONS = {key: index.threshold for key, index in INDICES.items() if index.threshold}
LEADING = ("rmse", "rrmse")
"""The indices that give the verdict, as the paper advises."""
_LENIENT = ("r2", "d", "dr", "ef", "ef1", "d1", "kge", "ccc")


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
    lenient = passes[list(_LENIENT)]
    biased = (passes["r2"] == 1) & (passes[["pbias", "me"]].min(axis=1) == 0)
    bias = table["pbias"].abs().map("{:.0f}%".format).where(table["pbias"].notna(), "far")
    side = np.where(table["me"] > 0, " too high", " too low")
    fooled = _labels(lenient == 1)
    remarks = [
        (biased, "High R², but " + bias + side + "."),
        (
            (leading == 0) & (fooled != ""),
            "Large errors, yet passes " + fooled + ".",
        ),
        (
            (leading == 1) & (table["ef"] <= 0),
            "Small errors, yet no better than the observed mean.",
        ),
        (
            (leading == 1) & table["ef"].notna() & (lenient == 0).any(axis=1),
            "Small errors, yet fails " + _labels(lenient == 0) + ".",
        ),
        (
            (leading == 0) & (table["me"].abs() < table["rmse"] / 4),
            "Large errors cancel in ME.",
        ),
    ]
    remark = pd.Series("", table.index, dtype=object).case_when(remarks)  # the first that applies
    return table.assign(verdict=verdict, remark=remark)


def _labels(chosen: pd.DataFrame) -> pd.Series:
    """The labels of each row's chosen indices, as a list in words."""
    text = pd.Series("", chosen.index, dtype=object)
    for key in chosen.columns:
        text = text.mask(chosen[key], text + ", " + INDICES[key].label)
    return text.str.removeprefix(", ")
