"""Where nothing is there, a finding comes about as seldom as it says: in 5% of seeded trials.

Each trial is also judged in the naive way, to show that it is one in which that goes wrong.
"""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from stook.core.explain.statistics.attributes import Attribute, associations
from stook.core.explain.statistics.estimates import Sample, allowing_for_search, means, slopes
from stook.core.explain.statistics.traits import trait_tests


def assert_rates(found, naive, trials):
    print(f"{np.mean(found):.1%} false findings, and {np.mean(naive):.0%} in the naive way")
    assert 0.005 < np.mean(found) < 0.05 + 2 * (0.05 * 0.95 / trials) ** 0.5
    assert np.mean(naive) > 0.2


@pytest.mark.parametrize(("groups", "each"), [(12, 1), (10, 20)])
def test_searching_many_conditions(groups, each):
    rng, group = np.random.default_rng(0), np.repeat(np.arange(groups), each)
    sample, found, naive = Sample(group, np.ones(len(group))), [], []
    for _ in range(300):
        y, *xs = rng.normal(size=(9, groups))[:, group] + 0.3 * rng.normal(size=(9, len(group)))
        conditions = [Attribute(f"x{i}", x) for i, x in enumerate(xs)]
        soil = rng.permutation(groups)[group] % 3
        conditions.append(Attribute("soil", soil.astype(float), ("clay", "loam", "sand")))
        found.append(associations(y, conditions, sample)["p"].min() < 0.05)
        naive.append(stats.pearsonr(xs, y, axis=-1).pvalue.min() < 0.05)
    assert_rates(found, naive, 300)


def test_comparing_thirty_models_slopes_with_the_fields():
    rng, found, naive = np.random.default_rng(0), [], []
    for _ in range(1000):
        x, errors = rng.uniform(15, 28, 12), rng.normal(size=(12, 30)) + rng.normal(size=(12, 1))
        p = slopes(x, errors, Sample.independent(12)).p
        found.append(allowing_for_search(p).min() < 0.05)
        naive.append(p.min() < 0.05)
    assert_rates(found, naive, 1000)


def test_a_change_on_a_grid_whose_cells_share_their_years():
    rng, year = np.random.default_rng(0), np.repeat(np.arange(15), 40)
    changes = rng.normal(size=(15, 2000))[year] + rng.normal(size=(600, 2000))
    found, naive = (
        means(changes, sample).p < 0.05
        for sample in (Sample(year, np.ones(600)), Sample.independent(600))
    )
    assert_rates(found, naive, 2000)


def test_traits_of_models_that_have_two_versions():
    rng, lineage, found, naive = np.random.default_rng(0), np.arange(20) // 2, [], []
    for _ in range(150):
        places = rng.normal(size=(10, 4))[lineage] + 0.2 * rng.normal(size=(20, 4))
        distance = np.linalg.norm(places[:, None] - places, axis=2)
        traits = pd.DataFrame({name: rng.permutation(10)[lineage] % 2 for name in "ab"})
        found.append(trait_tests(distance, traits, lineage)["p_adjusted"].min() < 0.05)
        naive.append(trait_tests(distance, traits, np.arange(20))["p"].min() < 0.05)
    assert_rates(found, naive, 150)
