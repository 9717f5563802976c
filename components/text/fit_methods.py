"""How models were judged, as sentences for a report's methods."""

from stook.core.fit.assessment import Assessment
from stook.core.fit.independence import Basis
from stook.core.fit.references import ABOUT_VERSIONS
from stook.core.fit.scoring import IN_WORDS, Scoring
from stook.core.fit.statistics.bootstrap import LEVEL
from stook.core.fit.statistics.verdicts import Thresholds
from stook.core.model.block import Variable

from .fit_findings import rule
from .sentences import counted, listed

OF_MEMBERS = (
    "Each model's members were also scored as a distribution, by the continuous ranked probability "
    "score (CRPS; Gneiting and Raftery 2007)."
)


def observations_in(seen: Basis) -> str:
    """How many observations in how many cases, and how those are weighted."""
    weighted = f", weighted by {seen.weighted_by}" * bool(seen.weighted_by)
    cases = f"{counted(seen.cases, 'case')} {seen.where}".strip()
    return f"{counted(seen.observations, 'observation')} in {cases}{weighted}"


def of_intervals(seen: Basis) -> str:
    return (
        f"The indices' {LEVEL:.0%} intervals span the percentile and studentised bootstrap "
        f"intervals from resampling whole {seen.plural}."
    )


def of_fit(
    fit: Assessment, scoring: Scoring, variable: Variable, thresholds: Thresholds
) -> list[str]:
    """Sentences on what was scored, in all groups, and by which indices."""
    pairs = fit.sample
    models = f"{counted(len(pairs.models), 'model')} ({listed(pairs.models, 12)})"
    when = f", {IN_WORDS[scoring.when or 'all']}" * bool(variable.clock)
    apart = f", separately by {scoring.by} ({listed(fit.groups, 12)})" * bool(scoring.by)
    scored = f"the {scoring.centre} of each model's members" if pairs.members else "each model"
    return [
        f"We held {models} against {observations_in(fit.whole)}{when}{apart}.",
        f"We judged {scored} by the root mean square error (RMSE) and its ratio to the observed "
        "mean (rRMSE), beside the other indices reviewed by Saldaña-Villota and Cotes-Torres "
        "(2021), with the refined index of agreement of Willmott et al. (2012).",
        f"A model was accepted if {rule(thresholds, variable.unit)}.",
        *[ABOUT_VERSIONS] * pairs.pools_versions,
    ]
