"""What the models say together, with the versions of a model counted once."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints
from stook.core.model.studies.design import Design
from stook.core.model.studies.versions import lineages, one_per_lineage


def consensus(values: Floats, lineage: Ints) -> pd.DataFrame:
    """For each row of (rows, models): the median, the lowest and highest, and the agreement.

    That is the share of models with the median's sign. The versions of a model count once.
    """
    once = pd.DataFrame(one_per_lineage(values, lineage))
    median, count = once.median(axis=1), once.count(axis=1)
    agreeing = np.sign(once).eq(np.sign(median), axis=0).sum(axis=1)
    ends = {"lowest": once.min(axis=1), "highest": once.max(axis=1)}
    counts = {"agreeing": agreeing, "models": count, "agreement": agreeing / count}
    return pd.DataFrame({"median": median} | ends | counts)


def lineages_of(design: Design, models: Sequence[str]) -> Ints:
    """These models' lineages, as they are among all the study's."""
    return np.asarray(lineages(design.models)[design.models.index.get_indexer(list(models))])
