from pathlib import Path

import pandas as pd
import pytest

FOLDER = Path(__file__).parents[2] / "fixtures" / "faults" / "mistyped_year"


def days(first, count, step=1):
    return list(pd.date_range(first, periods=count, freq=f"{step}D").strftime("%Y-%m-%d"))


def table(times, heading="date", others=()):
    rows = [("A", time) for time in times] + [("B", time) for time in others]
    return f"model,case,{heading},biomass\n" + "".join(f"{m},X,{time},1\n" for m, time in rows)


DAILY, WEEKLY = days("2020-04-01", 20), days("2020-04-01", 15, 7)
SAMPLED = ["2020-04-03", "2020-04-20", "2020-05-02", "2020-05-25", "2020-06-09", "2020-07-01"]


def test_a_mistyped_year_is_refused_by_row(stook):
    result = stook("fit", FOLDER)
    assert result.status == 2
    assert "simulations.csv, row 7: 2021-04-06 is far from" in result.err
    assert "lack 2020-04-06" in result.err


@pytest.mark.parametrize("others", [[], days("2020-01-01", 600)], ids=["alone", "among others"])
@pytest.mark.parametrize(
    ("times", "at", "typed"),
    [
        (DAILY, 5, "2019-04-06"),
        (DAILY, 5, "2202-04-06"),
        (DAILY, 5, "2020-07-06"),
        (DAILY, 5, "2020-04-26"),
        (DAILY, 5, "2020-06-04"),
        (DAILY, 0, "2021-04-01"),
        (DAILY, 1, "2021-04-02"),
        (DAILY, 19, "2021-04-20"),
        (WEEKLY, 3, "2021-04-22"),
        (WEEKLY, 3, "2020-09-22"),
        (SAMPLED, 2, "2021-05-02"),
        (SAMPLED, 0, "2021-04-03"),
        (DAILY + days("2021-06-01", 20), 5, "2021-04-06"),
    ],
)
def test_a_date_far_from_its_run_is_refused(refusal, times, at, typed, others):
    message = refusal(table([*times[:at], typed, *times[at + 1 :]], others=others))
    assert message.startswith(f"runs.csv, row {at + 2}: {typed} is far from")
    assert f"lack {times[at]}" in message


def test_so_is_a_day_after_sowing(refusal):
    assert "row 5: day 300 is far from" in refusal(table([0, 1, 2, 300, *range(4, 20)], "das"))


@pytest.mark.parametrize(
    "times",
    [
        pytest.param(DAILY + days("2021-04-01", 20), id="two seasons"),
        pytest.param(SAMPLED + days("2021-04-10", 3, 30), id="two sampled seasons"),
        pytest.param([f"{year}-07-{year % 9 + 10}" for year in range(2000, 2020)], id="harvests"),
        pytest.param([*WEEKLY, "2020-08-21"], id="a late harvest"),
        pytest.param([*DAILY[:5], *DAILY[6:], "2020-08-21"], id="a missing day and a harvest"),
        pytest.param([*DAILY[:5], *DAILY[6:], "2020-05-06", *days("2020-05-12", 9)], id="patchy"),
        pytest.param(["2019-10-05", *SAMPLED], id="sown in autumn"),
        pytest.param(["2019-08-01", *days("2019-11-01", 300)], id="an initial state"),
        pytest.param(days("2020-04-01", 90)[::3] + days("2020-06-30", 9), id="a change of step"),
    ],
)
def test_real_gaps_are_not_refused(imported, times):
    assert len(imported(table(times)).rows) == len(times)
