"""How models were judged, as sentences for a report's methods."""

import numpy as np

from stook.core.fit.bootstrap import LEVEL
from stook.core.fit.scored_pairs import ScoredPairs
from stook.core.fit.scoring import IN_WORDS, Scoring
from stook.core.fit.verdicts import Thresholds
from stook.core.model.block import Variable

from .fit_findings import rule
from .sentences import counted, listed

OF_INTERVALS = (
    f"The indices' {LEVEL:.0%} intervals span the percentile and studentised bootstrap intervals "
    "from resampling whole cases."
)
OF_MEMBERS = (
    "Each model's members were also scored as a distribution, by the continuous ranked probability "
    "score (CRPS; Gneiting and Raftery 2007)."
)


def of_fit(
    pairs: ScoredPairs, scoring: Scoring, variable: Variable, thresholds: Thresholds
) -> list[str]:
    """Sentences on what was scored, and by which indices. `pairs` are those of all groups."""
    models = f"{counted(len(pairs.models), 'model')} ({listed(pairs.models, 12)})"
    seen = counted(len(pairs.case), "observation")
    cases = counted(len(np.unique(pairs.case)), "case")
    when = f", {IN_WORDS[scoring.when or 'all']}" * bool(variable.clock)
    apart = f", separately by {scoring.by} ({listed(pairs.groups, 12)})" * bool(scoring.by)
    scored = f"the {scoring.centre} of each model's members" if pairs.members else "each model"
    return [
        f"We held {models} against {seen} in {cases}{when}{apart}.",
        f"We judged {scored} by the root mean square error (RMSE) and its ratio to the observed "
        "mean (rRMSE), beside the other indices reviewed by Saldaña-Villota and Cotes-Torres "
        "(2021), with the refined index of agreement of Willmott et al. (2012).",
        f"A model was accepted if {rule(thresholds, variable.unit)}.",
    ]
