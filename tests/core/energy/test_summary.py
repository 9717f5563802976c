import numpy as np
import pandas as pd
import pytest
import scoringrules
from scipy import integrate, stats

from stook.core.compute.cache import Cache
from stook.core.compute.work import Work
from stook.core.energy.distance_table import pair_distances
from stook.core.energy.observed import ErrorModel
from stook.core.energy.summary import case_summary
from stook.core.model.block import END
from stook.core.storage.study import Study

MEMBERS = np.array([1.0, 2.5, 4.0, 7.0])
REPLICATES = [2.0, 3.0, 7.0]


def to_gaussian(mean, sd):
    """2∫(F − Φ)², by quadrature."""

    def gap(x):
        return 2 * (np.mean(x >= MEMBERS) - stats.norm.cdf(x, mean, sd)) ** 2

    return integrate.quad(gap, -40, 50, points=[*MEMBERS, mean], limit=200)[0]


@pytest.mark.parametrize(
    ("rows", "errors", "expected"),
    [
        (
            [(3.0,)],
            ErrorModel(),
            2 * scoringrules.crps_ensemble(3.0, MEMBERS, estimator="nrg", backend="numpy"),
        ),
        ([(3.0, 0.8)], ErrorModel(), to_gaussian(3, 0.8)),
        ([(3.0, 0.0)], ErrorModel("paper", 10), stats.energy_distance(MEMBERS, [3]) ** 2),
        ([(3.0,)], ErrorModel("paper", 10), to_gaussian(3, 0.3)),
        ([(v,) for v in REPLICATES], ErrorModel(), to_gaussian(4, 7**0.5)),
        (
            [(v,) for v in REPLICATES],
            ErrorModel("median"),
            stats.energy_distance(MEMBERS, [3]) ** 2,
        ),
        (
            [(v,) for v in REPLICATES],
            ErrorModel("replicates"),
            stats.energy_distance(MEMBERS, REPLICATES) ** 2,
        ),
    ],
)
def test_each_form_of_observation(make_study, rows, errors, expected):
    study = make_study({"yield": {"c": {"A": MEMBERS}}}, [("c", "yield", END, *r) for r in rows])
    assert case_summary(study, "yield", 0, errors).squared[0, 0, 1] == pytest.approx(expected)


def test_replicates_within_the_season_give_their_median(make_study):
    study = make_study({"x": {"c": {"A": [MEMBERS]}}}, [("c", "x", 0, v) for v in REPLICATES])
    distance = case_summary(study, "x", 0).squared[0, 0, 1] ** 0.5
    assert distance == pytest.approx(stats.energy_distance(MEMBERS, [3]))


def test_bands_means_and_components_come_from_the_members_that_are_there(make_study):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(30, 9000)), rng.gamma(2, size=(30, 40))
    b[rng.random(b.shape) < 0.3] = np.nan
    summary = case_summary(make_study({"x": {"c": {"B": b, "A": a}}}), "x", 0)
    assert summary.names == ("A", "B", "observed")
    np.testing.assert_allclose(summary.band[:, 1].T, np.nanquantile(b, [0.05, 0.5, 0.95], axis=1))
    np.testing.assert_allclose(summary.mean[:, 0], a.mean(axis=1))
    np.testing.assert_array_equal(summary.count[:, 1], (~np.isnan(b)).sum(axis=1))
    between = (summary.squared[7, 0, 1] + summary.within[7, :2].sum()) / 2
    assert between == pytest.approx(np.nanmean(abs(a[7, :, None] - b[7])))
    assert summary.within[7, 1] == pytest.approx(np.nanmean(abs(b[7, :, None] - b[7])))


def test_pairs_leave_out_a_model_that_lacks_the_case(make_study):
    cases = {"c1": {"A": [1], "B": [3], "C": [9]}, "c2": {"A": [1], "C": [1.5]}}
    study = make_study({"yield": cases}, [("c2", "yield", END, 3.0), ("c9", "yield", END, 1.0)])
    table = pd.concat(pair_distances(study, "yield"))
    assert table[["case", "a", "b"]].agg(" ".join, axis=1).tolist() == [
        "c1 A B", "c1 A C", "c1 B C", "c2 A C", "c2 A observed", "c2 C observed",
    ]  # fmt: skip
    assert table["distance"].to_numpy() ** 2 == pytest.approx([4, 16, 12, 1, 4, 3])


def test_a_cached_summary_reads_no_members_and_follows_the_options(make_study, tmp_path):
    study = make_study({"yield": {"c": {"A": MEMBERS}}}, [("c", "yield", END, 3.0, 1.0)])
    work = Work(cache=Cache(tmp_path / "cache", 10**9))
    first = case_summary(study, "yield", 0, work=work)
    median = case_summary(study, "yield", 0, ErrorModel("median"), work=work)
    (study.folder / "variable-0.parquet").unlink()
    again = case_summary(Study(study.folder), "yield", 0, work=work)
    assert again.squared[0, 0, 1] == first.squared[0, 0, 1] != median.squared[0, 0, 1]
