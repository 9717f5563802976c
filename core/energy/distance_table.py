"""Distances as a table, one row a pair."""

from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd

from stook.core.compute.work import LOCAL, Work
from stook.core.model.block import time_labels
from stook.core.storage.study import Study

from .comparison import compare, usual_time
from .coverage import Coverage, coverages, without_sparse
from .distances import Comparison, ComparisonSpec, Distances
from .observed import PAPER, ErrorModel
from .statistics.scalar import root
from .summary import summaries


def pooled_comparison(
    study: Study, variable: str, errors: ErrorModel = PAPER, *, work: Work = LOCAL
) -> tuple[ComparisonSpec, list[Coverage], Comparison]:
    """What the Similarity page compares at first: all but the sparse models, at the usual time."""
    asked = ComparisonSpec((variable,), usual_time(study.variable(variable)), study.models, errors)
    covered = coverages(study, asked, None, work=work)
    spec = without_sparse(asked, covered)
    return spec, covered, compare(study, spec, work=work)


def pooled_table(variable: str, pooled: Distances) -> pd.DataFrame:
    """variable, a, b, distance, with a row for each pair."""
    pairs = pooled.pairs().query("a != b")
    return pairs.assign(variable=variable)[["variable", "a", "b", "distance"]]


def pair_distances(
    study: Study,
    variable: str,
    errors: ErrorModel = PAPER,
    fair: bool = False,
    *,
    work: Work = LOCAL,
    covered: Callable[[Coverage], None] = lambda _: None,
) -> Iterator[pd.DataFrame]:
    """variable, case, date, a, b, distance, n_a, n_b for every pair in every cell, in pieces.

    At the end, `covered` is told how many of the cells each model has.
    """
    clock = study.variable(variable).clock
    coverage = Coverage(variable, "season" if clock else "end", dict.fromkeys(study.models, 0))
    for summary in summaries(study, variable, errors, work=work):
        coverage = coverage.plus(summary, clock)
        first, second = np.triu_indices(len(summary.names), 1)
        squared = summary.estimate(fair)[0][:, first, second]
        cell, pair = np.nonzero(~np.isnan(squared))
        times, time = np.unique(summary.time, return_inverse=True)
        cases, case = np.unique(summary.case, return_inverse=True)
        labelled = pd.Categorical.from_codes
        yield pd.DataFrame(
            {
                "variable": labelled(np.zeros_like(cell), [variable]),
                "case": labelled(case[cell], study.design.labels(cases)),
                "date": labelled(time[cell], time_labels(times, clock)),
                "a": labelled(first[pair], summary.names),
                "b": labelled(second[pair], summary.names),
                "distance": root(squared[cell, pair]),
                "n_a": summary.count[cell, first[pair]],
                "n_b": summary.count[cell, second[pair]],
            }
        )
    covered(coverage)
