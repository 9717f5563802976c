"""Findings about an ensemble, in plain words."""

import numpy as np
import pandas as pd

from stook.core.ensemble.methods import BASELINE, CALIBRATED, WEIGHTINGS
from stook.core.ensemble.mixture import Mixture
from stook.core.ensemble.subsets import Subsets
from stook.core.ensemble.weighting import WORTHWHILE, Ensemble
from stook.core.fit.bootstrap import TIE
from stook.core.model.arrays import Floats

from .sentences import amount, counted, listed, rounded, with_verb

_NO_SIGNAL = (
    "But its RMSE is no lower than that of simply taking the mean of the other cases' "
    "observations, without any model."
)


def about_calibration(weighted: Ensemble, unit: str) -> list[str]:
    """Sentences on how the calibrated prediction does on left-out cases."""
    if not (record := weighted.inputs.record):
        return ["Without observations, a band is the models' range and may well miss the field."]
    if weighted.skill is None:
        return ["The calibration rests on one observed case, so no left-out case can test it."]
    skill = weighted.skill.set_index("method")
    own, raw = skill.loc[CALIBRATED], skill.loc[BASELINE]
    plain = "with equal weights" if len(weighted.inputs.models) > 1 else "uncalibrated"
    held = (
        f"Its 90% interval holds {own['coverage90']:.0f}% of the {len(record.fold):,} observations"
    )
    if record.simulated.gap.any():
        held += f", and the models' own range {raw['coverage90']:.0f}%"
    error = amount(round(own["crps"], 6) if raw["crps"] == 0 else own["crps"], unit)
    return [
        f"On left-out cases, the calibrated prediction has an error (CRPS) of {error}, against "
        f"{rounded(raw['crps'])} {plain}. {held}.",
        *[_NO_SIGNAL] * bool(0 < record.naive_rmse <= own["rmse"]),
    ]


def about_subset(weighted: Ensemble, subsets: Subsets, size: int, unit: str) -> list[str]:
    """Sentences on which models to keep, `size` of them, and on what that costs."""
    total, kept = len(subsets.models), listed(subsets.of_size(size), 12)
    every = ("both" if total == 2 else f"all {total}") + " distinct ones" * (
        total < len(weighted.inputs.models)
    )
    if total == 1:
        return []
    if size == total:
        return [_about_keeping_all(subsets, every, unit)]
    if not subsets.judged:
        first = f"To stand for {every} with {counted(size, 'model')}, keep {kept}."
        return [first, *_about_ties(subsets, size)]
    chosen, whole = subsets.curve.iloc[size - 1], subsets.curve.iloc[-1]
    best = f"best {counted(size, 'model') if size > 1 else 'model'}"
    if np.isnan(chosen["left_out"]):
        first = f"The {best} in the one observed case: {kept}. That may not hold in another."
        return [first, *_about_ties(subsets, size)]
    tested = (
        f"On left-out cases, keeping the {best} gives an error (CRPS) of "
        f"{amount(chosen['left_out'], unit)}, against {rounded(whole['left_out'])} with {every}."
    )
    if subsets.loses(size):
        safe = subsets.safe_size(size)
        return [
            f"{tested} That is worse. To lose nothing, keep {every if safe == total else safe}."
        ]
    return [f"{tested} The {best} to keep: {kept}.", *_about_ties(subsets, size)]


def _about_keeping_all(subsets: Subsets, every: str, unit: str) -> str:
    scores, total = subsets.curve["left_out"], len(subsets.models)
    if not subsets.judged:
        return f"To keep {counted(total, 'model')} is to keep {every}."
    if scores.isna().all():
        return f"Keep {every}: one observed case can't show that fewer would do."
    error = f"an error (CRPS) of {amount(scores.iloc[-1], unit)}"
    if (fewer := subsets.safe_size(1)) < total:
        return (
            f"On left-out cases, keeping {every} gives {error}. Keeping the best "
            f"{counted(fewer, 'model')} does no worse, at {rounded(scores[fewer - 1])}."
        )
    return (
        f"Keep {every}: on left-out cases they give {error}, and keeping fewer gives "
        f"{rounded(scores[:-1].min())} at best."
    )


def _about_ties(subsets: Subsets, size: int) -> list[str]:
    swaps = [f"{new} in place of {old}" for old, new in subsets.ties(size)]
    return [f"It is a tie: {listed(swaps)} would do just as well."] if swaps else []


def about_stability(subsets: Subsets, size: int, chosen: Floats | None) -> list[str]:
    """A warning on shaky choices. `chosen` is how often each model is kept in resamples."""
    if chosen is None:
        return []
    shaky = [m for m in subsets.of_size(size) if chosen[subsets.models.index(m)] < 0.5]
    if not shaky:
        return []
    who = with_verb(shaky, "is", "are")
    return [f"The choice is uncertain: {who} kept in under half of resamples."]


def about_hindsight(models: int, of: int, left_out: float | None, unit: str) -> str:
    """A warning that choosing so many `models` `of` all flatters their scores.

    `left_out` scores the search for them, if that is how they were chosen.
    """
    flattered = "every score here flatters them, even on left-out cases"
    if left_out is None:
        return f"If these observations guided the choice of {models} of {of} models, {flattered}."
    return (
        f"These observations chose {models} of {of} models, so {flattered}. In a new case, expect "
        f"an error (CRPS) of {amount(left_out, unit)} with equal weights, which allows for that "
        "choice."
    )


def about_weights(weighted: Ensemble) -> list[str]:
    """Sentences on whether weighting helps, and on how independent the models are."""
    return _about_skill(weighted) + _about_independence(weighted)


def _about_skill(weighted: Ensemble) -> list[str]:
    if len(weighted.distinct.independence) == 1:
        return []
    if weighted.inputs.record is None:
        return [f"Without observations there are only {listed(list(weighted.weights))} weights."]
    if weighted.skill is None:
        return ["With one observed case, there is no telling whether weighting helps."]
    methods = (
        weighted.skill.set_index("method")
        .loc[[name for name in WEIGHTINGS if name != BASELINE]]
        .dropna(subset="gain")
    )
    helps = weighted.recommended != BASELINE
    if not helps and not methods["gain"].max() > 0:
        return ["Weighting doesn't help here: no weights beat equal ones on left-out cases."]
    best = methods.loc[weighted.recommended if helps else methods["gain"].idxmax()]
    gain = f"{best['gain']:.1f}% (90% interval {best['gain_low']:.1f} to {best['gain_high']:.1f}%)"
    if helps:
        tied = methods.index[np.isclose(methods["crps"], best["crps"], rtol=TIE, atol=0)].tolist()
        who = with_verb(tied, "lowers", "each lower")
        return [f"Weighting helps: on left-out cases, {who} the CRPS of equal weights by {gain}."]
    why = "could be chance" if best["gain_low"] <= 0 else f"is under {WORTHWHILE}%"
    return [
        f"Weighting doesn't help here. At best, {best.name} lowers the CRPS of equal weights on "
        f"left-out cases by {gain}, which {why}."
    ]


def _about_independence(weighted: Ensemble) -> list[str]:
    models, group = np.array(weighted.inputs.models), weighted.distinct.group
    if len(models) == 1:
        return []
    alike = [listed(models[group == g].tolist()) for g in np.flatnonzero(np.bincount(group) > 1)]
    merged = f" These can't be told apart, and count as one: {'; '.join(alike)}." if alike else ""
    if not group.any():
        return [f"The {len(models)} models can't be told apart, and count as one."]
    worth = f"{weighted.effective_models:.1f} independent ones"
    return [f"The {len(models)} models are worth {worth}.{merged}"]


def about_dispersion(spreads: pd.DataFrame, mixture: Mixture) -> list[str]:
    """A sentence on how much of the spread lies within the models, and how much between."""
    within, between = spreads["within"].sum(), spreads["between"].sum()
    if len(mixture.models) == 1 or not within + between:
        return []
    if not within:
        return ["No model's runs vary within a case, so all the spread lies between the models."]
    share = within / (within + between)
    return [
        f"{share:.0%} of the models' spread lies among each one's members, and {1 - share:.0%} "
        f"between the models; weights: {mixture.method}."
    ]
