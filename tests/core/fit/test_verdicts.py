import numpy as np
import pandas as pd
import pytest

from stook.core.fit.statistics.distortions import POTATO, distorted, distortion_table, fooled
from stook.core.fit.statistics.indices import fit_indices
from stook.core.fit.statistics.verdicts import CONVENTIONS, parse_thresholds, with_verdicts
from stook.core.model.errors import StookError


@pytest.fixture
def potato():
    return distortion_table(distorted(POTATO, np.arange(12)))


def test_the_distortions_reproduce_the_papers_cases(potato):
    printed = [
        [0, 200, 9.428, 0.991, 0.888],
        [-807.04, 1509.29, 71.145, 0.506, 0.408],
        [100, 100, 4.714, 0.998, 0.944],
        [3182.13, 4527.88, 213.436, -3.446, -0.776],
    ]
    found = potato[["me", "rmse", "rrmse", "ef", "ef1"]][:4]
    assert (np.abs(found.to_numpy() - printed) <= [0.005, 0.01, 5e-4, 5e-4, 5e-4]).all()
    assert round(potato["dr"][2], 3) == 0.972


def test_rrmse_accepts_only_the_slight_distortions_and_r2_is_fooled(potato):
    assert np.flatnonzero(with_verdicts(potato)["verdict"] == "accept").tolist() == [0, 2]
    misled = fooled(potato, CONVENTIONS)
    assert misled["r2"][:4].tolist() == [False, True, False, True]
    assert not misled[["rrmse", "ef", "ef1", "d1"]].any(axis=None)


@pytest.mark.parametrize(
    ("simulated", "observed", "verdict", "remark"),
    [
        ([1, 2, 3], [1, 2, 3], "accept", ""),
        ([1.1, 1.1], [1, 1], "accept", ""),
        ([10.3, 11.3, 12.3], [10, 11, 12], "accept", "Yet fails d₁′, EF₁, d₁."),
        ([1.5, 3, 4.5], [1, 2, 3], "reject", "High R², but 50% too high."),
        ([0.5, 1, 1.5], [1, 2, 3], "reject", "High R², but 50% too low."),
        (
            [101, 99, 100],
            [99, 100, 101],
            "accept",
            "Yet no better than the observed mean.",
        ),
        ([3, 1, 2], [1, 2, 3], "reject", "Its errors cancel in ME."),
        ([1, 3, 2, 4], [1, 2, 3, 4], "reject", "Yet passes d, KGE, CCC."),
        ([2, 1, 3, 9], [1, 2, 3, 9], "reject", "Yet passes R², d and more."),
        ([1, 2], [0, 0], "", ""),
    ],
)
def test_the_remark_says_where_indices_disagree(simulated, observed, verdict, remark):
    row = with_verdicts(pd.DataFrame(fit_indices(np.c_[simulated], observed))).iloc[0]
    assert (row["verdict"], row["remark"]) == (verdict, remark)


def test_thresholds_can_be_changed_added_and_dropped(potato):
    def passed(*texts):
        return (with_verdicts(potato, parse_thresholds(list(texts)))["verdict"] == "accept").sum()

    assert [passed(), passed("rRMSE = 75"), passed("rmse=150"), passed("rrmse=")] == [2, 3, 1, 0]


@pytest.mark.parametrize("text", ["nse=1", "ef=high", "ef", "ef=nan"])
def test_a_bad_threshold_is_refused_by_name(text):
    with pytest.raises(StookError, match=text[:2]):
        parse_thresholds([text])
