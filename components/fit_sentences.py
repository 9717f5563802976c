"""Findings about goodness of fit, in plain words."""

import pandas as pd

from ..core.fit.indices import INDICES
from ..core.fit.intervals import FEWEST_CASES, LEVEL
from ..core.fit.verdicts import LEADING, Thresholds, accepted
from .sentences import counted, listed
from .theme import rounded


def amount(value: float, unit: str) -> str:
    return f"{rounded(value)} {unit}".strip()


def about_best(table: pd.DataFrame, unit: str) -> list[str]:
    """`table` is one group's, with its intervals if they are at hand."""
    models = table[~table["reference"]].dropna(subset="rmse").sort_values("rmse", kind="stable")
    if models.empty:
        return ["No model has a value for these observations."]
    best = models.iloc[0]
    relative = "" if pd.isna(best["rrmse"]) else f" ({best['rrmse']:.1f}% of the observed mean)"
    has = "has an RMSE of" if len(models) == 1 else "has the lowest RMSE,"
    first = f"{best['model']} {has} {amount(best['rmse'], unit)}{relative}."
    if len(models) == 1:
        return [first]
    if "rmse_rank_low" in models:
        rivals = models["model"][1:][~(models["rmse_rank_low"][1:] > 1)].tolist()
        if pd.isna(best["rmse_rank_low"]):
            first += f" Its lead can't be tested on fewer than {FEWEST_CASES} cases."
        elif rivals:
            first += f" The lead may be chance: {listed(rivals)} could also rank first."
        else:
            first += f" It stays first when the cases are resampled ({LEVEL:.0%} interval)."
    if not table["reference"].any():
        return [first]
    reference = table[table["reference"]].sort_values("rmse", kind="stable").iloc[0]
    beaten = int((models["rmse"] > reference["rmse"] * (1 + 1e-9)).sum())
    how_many = {0: "none of the", len(models): "all"}.get(beaten, f"{beaten} of the")
    return [
        first,
        f"The {reference['model']}, at {amount(reference['rmse'], unit)}, beats {how_many} "
        f"{len(models)} models.",
    ]


def about_verdicts(table: pd.DataFrame, thresholds: Thresholds, unit: str) -> list[str]:
    models = table[~table["reference"] & (table["verdict"] != "")]
    if models.empty:
        return []
    rule = listed([limit(key, thresholds[key], unit) for key in LEADING if key in thresholds])
    passed = models["model"][models["verdict"] == "accept"].tolist()
    sentence = f"No model meets {rule}."
    if passed:
        who = "Every model" if len(passed) == len(models) > 1 else listed(passed)
        sentence = f"{who} {'meet' if 1 < len(passed) < len(models) else 'meets'} {rule}."
    passes = accepted(models, thresholds).reindex(columns=["r2", "d"]) == 1
    for key, name in (("r2", "R²"), ("d", "The index d")):
        if flattered := models["model"][passes[key] & (models["verdict"] == "reject")].tolist():
            sentence += f" {name} alone would have accepted {listed(flattered)}."
    return [sentence]


def about_gaps(table: pd.DataFrame, absent: list[str]) -> list[str]:
    """What was not scored. `absent` are the chosen models that have no pair at all."""
    sentences, models = [], table[~table["reference"]]
    observed, most = int(models["n_observed"].max()), int(table["n"].max())
    if 0 < most < observed:
        lacking = f"{observed - most:,} of the {counted(observed, 'observation')}"
        sentences.append(f"No model has a value for {lacking}.")
    if fewer := models["model"][models["n"] < most].tolist():
        sentences.append(
            f"The scores of {listed(fewer)} rest on fewer observations, so compare them with care."
        )
    if absent:
        sentences.append(f"Left out, with no value for any observation: {listed(absent)}.")
    return sentences


def limit(key: str, threshold: float, unit: str) -> str:
    """
    >>> limit("rrmse", 10, "t/ha"), limit("me", 0.5, "t/ha"), limit("ef", 0.8, "t/ha")
    ('rRMSE ≤ 10%', 'ME within ±0.5 t/ha', 'EF ≥ 0.8')
    """
    index = INDICES[key]
    relation = {"error": "≤ ", "signed": "within ±", "agreement": "≥ "}[index.kind]
    return f"{index.label} {relation}{threshold:g} {index.unit.format(unit)}".replace(
        " %", "%"
    ).strip()


def about_distortions(fooled: pd.DataFrame) -> str:
    """`fooled` has a row a distortion and a column an index."""
    misled = [INDICES[key].label for key in fooled if fooled[key].any()]
    sound = [INDICES[key].label for key in fooled if not fooled[key].any()]
    parts = [f"Fooled: {listed(misled, 12)}." if misled else "No index is fooled."]
    return " ".join(parts + [f"Never fooled: {listed(sound, 12)}."] * bool(misled and sound))
