"""Finding cases by the words of their labels, at no cost of a text for each case."""

import numpy as np

from stook.core.model.arrays import Ints, Mask

from .design import LABEL, Design


def matching(design: Design, text: str, cases: Ints) -> Ints:
    """Those of the cases whose labels hold every word of the text, whatever its capitals.

    >>> import pandas as pd
    >>> cases = pd.DataFrame({"site": ["Ulm", "Ulm", "Pusa"], "year": [2001, 2002, 2002]})
    >>> matching(Design(cases.astype("category")), "02 ulm", np.arange(3)).tolist()
    [1]
    """
    for word in text.casefold().split():
        cases = cases[_has(design, word, cases)]
    return cases


def _has(design: Design, word: str, cases: Ints) -> Mask:
    if LABEL in design.cases:
        labels = design.cases[LABEL].iloc[cases]
        return np.asarray(labels.str.contains(word, case=False, regex=False), bool)
    found = np.zeros(len(cases), bool)
    for factor in design.factors:
        levels = np.array([*(word in level.casefold() for level in design.levels(factor)), False])
        if levels.any():
            found |= levels[design.cases[factor].array.codes[cases]]
    return found
