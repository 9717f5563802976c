"""How an ensemble was built, as sentences for a report's methods."""

from stook.core.ensemble.methods import WEIGHTINGS
from stook.core.ensemble.mixture import Mixture
from stook.core.ensemble.subsets import RESAMPLES, Subsets
from stook.core.ensemble.weighting import Ensemble
from stook.core.fit.scoring import IN_WORDS

from .fit_methods import observations_in
from .sentences import counted, listed


def of_ensemble(weighted: Ensemble, daily: bool) -> list[str]:
    found, record = weighted.inputs, weighted.inputs.record
    models = f"{counted(len(found.models), 'model')} ({listed(found.models, 12)})"
    basis = "the simulations alone"
    if record:
        basis = observations_in(record.basis)
    when = f", {IN_WORDS[found.when]}" * daily
    sentences = [f"The prediction by {models} rested on {basis}{when}."]
    if found.drawn_from:
        sentences.append(f"Its cases were a seeded random sample of {found.drawn_from:,}.")
    if len(set(found.lineage.tolist())) < len(found.models):
        sentences.append("The versions of a model counted as one model.")
    if left_out := (*found.absent, *found.set_aside):
        sentences.append(f"For lack of values, it left out {listed(left_out, 12)}.")
    return sentences


def of_weights(weighted: Ensemble) -> list[str]:
    start = "Models were weighted equally, and by the inverse of their redundancy"
    skill = ", both alone and multiplied by their skill" * bool(weighted.inputs.record)
    own = (WEIGHTINGS[name].methods_text for name in weighted.weights)
    return [f"{start}{skill} (after Knutti et al. 2017).", *filter(None, own)]


def of_subset(subsets: Subsets, size: int) -> list[str]:
    aim = "the least CRPS" if subsets.judged else "the least energy distance to the whole ensemble"
    sentences = [
        f"For each number of models, we sought the equally weighted set with {aim}, by adding and "
        "swapping models."
    ]
    if subsets.curve["left_out"].notna().any():
        sentences.append("To score that choice, the search was repeated with cases left out.")
        if size < subsets.most:
            sentences.append(f"Its stability was found from {RESAMPLES} resamples of the folds.")
    return sentences


def of_skill(weighted: Ensemble) -> list[str]:
    if not weighted.reported:
        return []
    record = weighted.reported[1]
    seen, folds = record.basis, len(record.gram)
    if record is weighted.inputs.test:
        grouped = f"; intervals rest on whole {seen.plural}" * (seen.groups < seen.cases)
        return [
            f"Predictions were scored on {observations_in(seen)}, which had no part "
            f"in any fitting or tuning{grouped}."
        ]
    how = f"in {folds} folds of whole {seen.plural}"
    how = f"one {seen.noun} at a time" if folds == seen.groups else how
    return [f"Predictions were scored on cases left out of all fitting and tuning, {how}."]


def of_prediction(calibrated: bool, mixture: Mixture) -> list[str]:
    if not calibrated:
        weights = f" (weights: {mixture.method})" * (len(mixture.models) > 1)
        return [f"Uncalibrated bands show the range of the runs{weights}, not of the field."]
    return [
        "The prediction was calibrated on the observations by minimum CRPS (after Gneiting et al. "
        "2005), with a mean linear in the models and a variance linear in theirs and in their "
        "squared mean.",
        "Corrections were averaged by their support, which shrinks them toward none where cases "
        "are few, and the intervals allow for their uncertainty and for the residuals' shape.",
    ]
