"""Which of a study's traits explain the distances between its models."""

import pandas as pd

from stook.core.compute.work import LOCAL, Work, cached
from stook.core.energy.distances import Distances
from stook.core.storage.study import Study

from .agreement import lineages_of
from .statistics.traits import trait_tests


@cached(title="Tests of the traits")
def traits_explaining(study: Study, distances: Distances, *, work: Work = LOCAL) -> pd.DataFrame:
    """The `trait_tests` of these distances."""
    models, design = list(distances.models), study.design
    between = distances.distance[: len(models), : len(models)]
    return trait_tests(between, design.models.loc[models], lineages_of(design, models))
