import numpy as np
import pytest

from stook.core.model.block import END


@pytest.fixture
def harvests(make_study):
    """A study of "x" from {model: (cases, members)} and, if given, (cases,) observations."""

    def make(models, observed=()):
        count = len(next(iter(models.values())))
        cases = {str(c): {m: v[c] for m, v in models.items()} for c in range(count)}
        return make_study({"x": cases}, [(str(c), "x", END, y) for c, y in enumerate(observed)])

    return make


@pytest.fixture
def trial():
    """Models of unequal skill, and the observations."""

    def make(members, cases=12, models=5, seed=0):
        random = np.random.default_rng(seed)
        observed = random.normal(8, 1.5, cases)
        centres = (
            observed + random.normal(size=(models, cases)) * np.linspace(0.5, 1.5, models)[:, None]
        )
        noise = random.normal(0, 0.5 * (members > 1), (models, cases, members))
        return {f"M{i}": centres[i, :, None] + noise[i] for i in range(models)}, observed

    return make
