"""How the distances were computed, in sentences for a report."""

from collections.abc import Sequence
from importlib.metadata import version

from stook.core.energy.clustering import RESAMPLES
from stook.core.energy.difference import PERMUTATIONS
from stook.core.energy.distances import Comparison, ComparisonSpec, Distances
from stook.core.energy.observed import ErrorModel
from stook.core.energy.uncertainty import LEVEL
from stook.core.model.block import OBSERVED
from stook.core.model.studies.design import Design

from .sentences import counted, listed

TREE = "Models were clustered by average linkage."
PERMUTATION = (
    "Whether two models could be told apart was tested by permuting their members within cases "
    f"{PERMUTATIONS} times, with d² as the statistic."
)
_OBSERVED_AS = {
    "paper": "An end-of-season observation with replicates or a standard deviation was taken as a "
    "Gaussian, and replicates within the season as their median.",
    "gaussian": "An observation with replicates or a standard deviation was taken as a Gaussian.",
    "median": "Replicate observations were taken as their median.",
    "replicates": "Replicate observations were taken as an empirical distribution.",
}


def of_support(groups: str) -> str:
    """A sentence on the dendrogram's percentages. `groups` are the independent ones: "years"."""
    return f"The support of a cluster is its share of {RESAMPLES} resamples of the {groups}."


def of_difference(groups: str) -> str:
    across = f" across the {groups}" * (groups != "cases")
    return (
        "Whether one of two models was higher was judged by the mean of their differences, paired "
        f"by case, with Student's {LEVEL:.0%} interval{across}."
    )


def of_observations(errors: ErrorModel) -> str:
    """A sentence on how the observations were made into distributions."""
    if errors.assumed_percent:  # which makes Gaussians of in-season values too
        return (
            "Observations were taken as Gaussians, with a standard deviation of "
            f"{errors.assumed_percent:g}% of the value where none was measured."
        )
    return _OBSERVED_AS[errors.form]


def of_distances(
    subject: str,
    spec: ComparisonSpec,
    comparison: Comparison,
    distances: Distances,
    case: int | None,
    fair: bool,
    design: Design,
) -> list[str]:
    """Sentences on how `subject`, some variables and a time, was compared in `case` or in all."""
    used, models = comparison.used(case), distances.models
    members, count = comparison.members[used, :-1], comparison.count(case)
    fewest, most = members[members > 0].min(), members.max()
    sizes = counted(most, "member") if fewest == most else f"{fewest:,} to {most:,} members"
    cases = counted(count, "case") + ("" if case is None else f", {design.label(case)}")
    sentences = [
        f"We compared {subject} as simulated by {counted(len(models), 'model')} "
        f"({listed(models, 12)}), with {sizes}{' each' * (len(models) > 1)}, in {cases}, using "
        f"Stook {version('stook')}."
    ]
    if len(distances.names) == 1:
        return sentences
    unbiased = fair and most > 1
    estimator = "the unbiased estimator, clipped at zero" if unbiased else "all pairs of members"
    sentences.append(
        "Following Schäfer Rodrigues Silva et al. (2022), we measured similarity by the energy "
        "distance d = √(2E‖X − Y‖ − E‖X − X′‖ − E‖Y − Y′‖) (Rizzo and Székely 2016), computed from "
        f"{estimator}."
    )
    if spec.joint:
        scaled = ", with the variables scaled to a common spread" * (len(spec.variables) > 1)
        sentences.append(f"Each member's values were taken together as one vector{scaled}.")
    several = {"cases": count > 1, "days": comparison.cells[used, 0].sum() > count}
    if pooled := [noun for noun in several if several[noun]]:
        sentences.append(
            f"Distances were pooled as the root mean square over the {listed(pooled)} that all "
            "these models shared."
        )
    if comparison.weighted_by and count > 1:
        sentences.append(f"Cases were weighted by {comparison.weighted_by}.")
    if OBSERVED in distances.names:
        medians = "Observations entered the vector as their medians, where there were any."
        sentences += [
            medians if spec.joint else of_observations(spec.errors),
            "The distance to a single value is √(2·ES), where ES is the energy score (Gneiting and "
            "Raftery 2007).",
        ]
    return sentences


def of_intervals(members: bool, cases: bool, groups: str) -> Sequence[str]:
    """A sentence on what the intervals allow for: the sampling of `members`, `cases` or both."""
    ways = {
        "the sampling of members, by a bound on the variance of the unbiased d²": members,
        f"the scatter of d² across {groups}, by Student's t on a log scale": cases,
    }
    if allowed := [way for way in ways if ways[way]]:
        return [f"A distance's {LEVEL:.0%} interval allows for {', and for '.join(allowed)}."]
    return []
