"""How the explanations were computed, as sentences for a report's methods."""

import pandas as pd

from stook.core.explain.drivers import BEST_SHARE
from stook.core.explain.errors import SUSPECT
from stook.core.explain.statistics.curves import Curves
from stook.core.explain.statistics.traits import PERMUTATIONS

from .phrases import Subject

SEARCH = (
    "Where one finding rests on several tests, we adjusted their p values as in Holm (1979) and "
    "required p < 0.05; the intervals are not adjusted."
)
MAIN_SPLIT = (
    "We ranked the dendrogram's branches by the share of the squared distances that lies between "
    "the branch and the other models."
)
GAP = (
    "The gap between two groups of models is half the squared energy distance between their equal "
    "mixtures, in the cases that all their models share."
)
CONDITIONS = (
    "We regressed the difference of the groups' means on each numeric covariate and factor, and "
    "on an indicator of each level of the others, one at a time."
)
VARIABLES = (
    "To compare variables, we divided the mean absolute difference of the groups' means by the "
    "variable's standard deviation over all models and cases."
)
SLOPES = (
    "A response is the least-squares slope of a model's case means on the condition; its percent "
    "is of the model's mean in those cases."
)
AGAINST_FIELD = "We tested a model's response against the field's by the slope of its error."
CHANGE = (
    "A run's change is its value less the same model's mean at the baseline level, with every "
    "other factor the same, or over the baseline's years where that lacks the run's year. A "
    "percent is the mean change over the mean baseline, and agreement is the share of models "
    "with the sign of the median change."
)
SHARED_BASELINE = (
    "Where many cases share one baseline, we widened a change's interval for that baseline's own "
    "error, taking its cases to vary as much as the others."
)
VERSIONS_ONCE = "In medians, bands and counts of agreement, the versions of a model count once."
SOURCES = (
    "We split the total sum of squares among the model, the factors, their interactions and the "
    "members, with each model counting once in a case. Where the design is not balanced, a main "
    "effect is the mean of what it adds over all orders of entry (Lindeman et al. 1980)."
)
PARAMETERS = (
    "A parameter's first-order share, Var(E[y | x]) / Var(y), is the adjusted R² of the members' "
    "values on cosines of its rank (Plischke 2010) and on its value, found in each case and then "
    "averaged. Its p value is the least of the cases' F tests, times their number."
)
CONSTRAINTS = (
    "We called a parameter constrained if it had a first-order share of the variance of the "
    f"members' RMSE beyond chance, and give its middle 90% among the best {BEST_SHARE:.0%}."
)
TRAITS = (
    "We found the share of the squared distances between models that each trait explains, and "
    f"tested it with {PERMUTATIONS:,} permutations (Anderson 2001). The versions of a model were "
    "permuted together, or among themselves where the trait tells them apart, or freely where it "
    "only names their model."
)
VERSIONS = (
    "We paired each later version of a model with its first, on the cases and observations that "
    "both have."
)
ERRORS = (
    "We scored each model's mean on the observations that it simulates, in each variable. We "
    "called one of the best third suspect if, in another variable, its RMSE was at least "
    f"{SUSPECT} times the median model's, and its absolute errors were above the models' median "
    "beyond chance."
)
LINKS = (
    "Across models, we regressed the mean error in one variable on that in each other, leaving "
    "out a model with all its versions at a time for the standard error."
)


def of_weights(subject: Subject) -> list[str]:
    return [f"Cases were weighted by {subject.weighted_by}."] if subject.weighted_by else []


def of_intervals(subject: Subject, table: pd.DataFrame) -> list[str]:
    """How the intervals and tests across cases were made, if the table has any."""
    if table.filter(regex="low$").isna().all(axis=None):
        return of_weights(subject)
    return [
        "Intervals (95%) and tests across cases use the jackknife, leaving out one "
        f"{subject.group} at a time, and Student's t with fewer degrees of freedom where a few "
        f"{subject.groups} carry most of the estimate.",
        *of_weights(subject),
        SEARCH,
    ]


def of_curves(curves: Curves) -> list[str]:
    return ["Smooth curves are local linear regressions with a Gaussian kernel."] * curves.smooth
