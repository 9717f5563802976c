"""Findings about goodness of fit, in plain words."""

import math

import pandas as pd

from stook.core.fit.independence import Basis
from stook.core.fit.statistics.bootstrap import FEWEST_GROUPS, LEVEL, TIE
from stook.core.fit.statistics.indices import INDICES
from stook.core.fit.statistics.verdicts import LEADING, Thresholds, accepted
from stook.core.model.words import written

from .sentences import amount, listed, with_verb


def about_best(table: pd.DataFrame, seen: Basis, thresholds: Thresholds, unit: str) -> list[str]:
    """A headline on the lowest RMSE in one group's `table`, and sentences on how sure that is."""
    scored = table[~table["reference"]].dropna(subset="rmse").sort_values("rmse", kind="stable")
    models = scored[2 * scored["n"] >= scored["n"].max()]  # a few easy values must not win
    best, leaders = models.iloc[0], _lowest(models)
    place = "tie as the closest to" if len(leaders) > 1 else "is the closest to"
    first = f"{listed(leaders)} {place if len(models) > 1 else 'differs from'} the observations, "
    first += f"with a typical error (RMSE) of {amount(best['rmse'], unit)}"
    first += "." if pd.isna(best["rrmse"]) else f", or {best['rrmse']:.1f}% of their mean."
    verdicts = {"accept": " That counts as a good fit.", "reject": " That is short of a good fit."}
    first += verdicts.get(best["verdict"], "")
    sentences = [first, *_about_accepted(table, thresholds, unit)]
    sentences += filter(None, [_about_lead(models, len(leaders), seen)])
    if few := scored["model"].drop(models.index).tolist():
        sentences.append(
            f"Not compared, having under half the observations of the others: {listed(few)}."
        )
    return sentences + _about_references(table[table["reference"]], models, unit)


def _lowest(table: pd.DataFrame) -> list[str]:
    """The models that share the lowest RMSE."""
    tied = table["rmse"] <= table["rmse"].min() * (1 + TIE) + TIE**2
    return list(table["model"][tied].sort_index())


def _about_lead(models: pd.DataFrame, leaders: int, seen: Basis) -> str:
    """Whether the lead could be chance. `models` are in order, and `leaders` of them share it."""
    if leaders == len(models):
        return ""
    ranks, names = models["rmse_rank_low"], models["model"].tolist()
    if pd.isna(ranks.iloc[0]):
        return f"The lead can't be tested on fewer than {FEWEST_GROUPS} {seen.plural}."
    if rivals := models["model"][leaders:][~(ranks[leaders:] > ranks.iloc[0])].tolist():
        return f"The lead may be chance: {listed(rivals)} could also rank first."
    stay = with_verb(names[:leaders], "stays", "stay", 4)
    return f"{stay} first when the {seen.plural} are resampled ({LEVEL:.0%} interval)."


def _about_references(references: pd.DataFrame, models: pd.DataFrame, unit: str) -> list[str]:
    if references.empty or len(models) == 1 or not models["rmse"].any():
        return []
    names, rmse = _lowest(references), references["rmse"].min()
    who = names[0] if len(names) == 1 else "multi-model mean and median"
    beaten = int((models["rmse"] > rmse * (1 + TIE) + TIE**2).sum())
    everyone = "both" if len(models) == 2 else f"all {len(models)}"
    how_many = everyone if beaten == len(models) else f"{beaten or 'none'} of the {len(models)}"
    beats = "beats" if len(names) == 1 else "beat"
    return [f"The {who}, at {amount(rmse, unit)}, {beats} {how_many} models."]


def _about_accepted(table: pd.DataFrame, thresholds: Thresholds, unit: str) -> list[str]:
    models = table[~table["reference"] & (table["verdict"] != "")]
    if models.empty:
        return []
    passed = models["model"][models["verdict"] == "accept"].tolist()
    who = (
        "No model"
        if not passed
        else "Every model"
        if len(passed) == len(models)
        else listed(passed)
    )
    meets = f" {who} {'meet' if 1 < len(passed) < len(models) else 'meets'} it."
    return [f"A good fit here means {rule(thresholds, unit)}.{meets * (len(models) > 1)}"]


def about_flattered(table: pd.DataFrame, thresholds: Thresholds) -> list[str]:
    """Sentences on the rejected models that R² or d alone would have let through."""
    models = table[~table["reference"] & (table["verdict"] == "reject")]
    passes = accepted(models, thresholds).reindex(columns=["r2", "d"]) == 1
    r2, d = (models["model"][passes[key]].tolist() for key in passes)
    return [
        f"{name} alone would have accepted "
        + (f"{listed(some)}." if len(some) < 4 else f"{len(some)} rejected models.")
        for name, some in ({"R² or d": r2} if r2 == d else {"R²": r2, "The index d": d}).items()
        if some
    ]


def about_noise(table: pd.DataFrame, thresholds: Thresholds, observed_sd: float) -> list[str]:
    """A warning if `observed_sd`, in percent of the observations' mean, passes the rRMSE limit."""
    most = thresholds.get("rrmse", math.inf)
    if not (observed_sd > most and (table["rrmse"][~table["reference"]] > most).any()):
        return []
    return [
        f"The observations' own sd is {observed_sd:.0f}% of their mean, which is more than the "
        f"{most:g}% allowed: their noise alone may fail a good model."
    ]


def rule(thresholds: Thresholds, unit: str) -> str:
    """What a model must meet to be accepted."""
    return listed([limit(key, thresholds[key], unit) for key in LEADING if key in thresholds])


def limit(key: str, threshold: float, unit: str) -> str:
    """What one index must be for a model to be accepted.

    >>> limit("rrmse", 10, "t/ha"), limit("me", 0.5, "t/ha"), limit("ef", 0.8, "t/ha")
    ('rRMSE ≤ 10%', 'ME within ±0.5 t/ha', 'EF ≥ 0.8')
    """
    index = INDICES[key]
    relation = {"error": "≤ ", "signed": "within ±", "agreement": "≥ "}[index.kind]
    suffix = "%" if index.unit == "%" else f" {index.unit.format(written(unit))}"
    return f"{index.label} {relation}{threshold:g}{suffix}".strip()


def about_distortions(fooled: pd.DataFrame) -> str:
    """Which indices are fooled. `fooled` has a row a distortion and a column an index."""
    misled = [INDICES[key].label for key in fooled if fooled[key].any()]
    sound = [INDICES[key].label for key in fooled if not fooled[key].any()]
    parts = [f"Fooled: {listed(misled, 12)}." if misled else "No index is fooled."]
    return " ".join(parts + [f"Never fooled: {listed(sound, 12)}."] * bool(misled and sound))
