"""Which models are versions of one model, and so must not count as independent."""

import re

import numpy as np
import pandas as pd

from stook.core.model.arrays import Floats, Ints


def lineages(models: pd.DataFrame) -> Ints:
    """A code for each model of a table of traits; the versions of one model share theirs.

    Models are versions of one if their names are the same without the trait `version`, or if they
    make up a `family` in which each has another version. Codes count from 0, in order.

    >>> names = ["AE (Original)", "AE Improved", "CERES", "NWheat"]
    >>> versions = ["Original", "Improved", "4.8", "4.8"]
    >>> family = [None, None, "DSSAT", "DSSAT"]
    >>> lineages(pd.DataFrame({"version": versions, "family": family}, names)).tolist()
    [0, 0, 1, 2]
    """
    traits = models.rename(columns=lambda name: str(name).casefold())
    if "version" not in traits:
        return np.arange(len(traits))
    version = traits["version"].astype(object)
    stem = pd.Series([_without(*pair) for pair in version.items()], traits.index, dtype=object)
    if "family" in traits:
        family = traits["family"].astype(object)
        for names in stem.groupby(family).groups.values():
            if version[names].nunique() == len(names):
                stem[stem.isin(stem[names])] = stem[names[0]]
    return np.asarray(pd.factorize(stem)[0], np.int64)


def _without(name: object, version: object) -> str:
    """A model's name less its version, and less the brackets or dashes that held that."""
    text = f"{version:g}" if isinstance(version, float) else str(version)
    around = r"[\W_]*"
    pattern = rf"(.*?){around}(?:(?<![a-z])v)?{re.escape(text)}(?:\.0)?(?![^\W_]){around}(.*)"
    found = re.fullmatch(pattern, str(name), re.IGNORECASE)
    return " ".join(found.groups()).strip() if found and not pd.isna(version) else str(name)


def equal_shares(lineage: Ints) -> Floats:
    """Weights by which every model counts the same, and its versions split that weight.

    >>> equal_shares(np.array([0, 0, 1])).tolist()
    [0.25, 0.25, 0.5]
    """
    _, code, versions = np.unique(lineage, return_inverse=True, return_counts=True)
    return np.asarray(1 / versions[code] / len(versions))


def one_per_lineage(values: Floats, lineage: Ints) -> Floats:
    """(rows, lineages) from (rows, models): the mean of those versions that have a value.

    A multi-model mean or median is taken over these columns.

    >>> one_per_lineage(np.array([[1.0, 3.0, 7.0], [np.nan, 3.0, 7.0]]), np.array([0, 0, 1]))
    array([[2., 7.],
           [3., 7.]])
    """
    belongs = np.equal.outer(lineage, np.unique(lineage)).astype(float)
    if belongs.shape[1] == len(lineage):
        return values
    present = ~np.isnan(values)
    count = present @ belongs
    return np.asarray(np.where(present, values, 0) @ belongs / np.where(count, count, np.nan))
