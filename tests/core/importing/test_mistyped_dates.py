from pathlib import Path

import numpy as np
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


def growing(times, values=None):
    rows = zip(times, values or range(1, len(times) + 1), strict=True)
    return "model,case,date,biomass\n" + "".join(f"A,X,{time},{value}\n" for time, value in rows)


MONTHLY, WINTER = [*SAMPLED[::2], "2020-07-11"], days("2019-10-15", 300)


@pytest.mark.parametrize(
    ("times", "at", "typed"),
    [
        (DAILY, 5, days("2021-04-06", 2)),
        (DAILY, 0, days("2021-04-01", 3)),
        (DAILY, 18, days("2019-04-19", 2)),
        (DAILY, 5, days("2020-07-06", 2)),
        (WINTER, 5, days("2020-10-20", 2)),
        (WINTER, 78, days("2019-01-01", 31)),
        (WEEKLY, 4, ["2021-04-29", "2021-05-06"]),
        (SAMPLED, 2, ["2021-05-02", "2021-05-25"]),
        (DAILY, 0, ["2020-09-01"]),
        (DAILY, 0, ["2020-02-01"]),
        (DAILY, 19, ["2020-03-20"]),
        (DAILY, 19, ["2020-08-20"]),
        (WEEKLY, 0, ["2020-10-01"]),
        (WEEKLY, 14, ["2020-05-08"]),
        (DAILY[:4], 1, ["2021-04-02"]),
        (DAILY[:4], 1, ["2020-09-02"]),
        (DAILY[:3], 0, ["2021-04-01"]),
        (MONTHLY, 0, ["2021-04-03"]),
        (MONTHLY, 2, ["2021-06-09"]),
        (MONTHLY, 3, ["2019-07-11"]),
        (MONTHLY[:3], 1, ["2021-05-02"]),
    ],
)
def test_neighbouring_rows_ends_and_short_runs_are_checked(stook, tmp_path, times, at, typed):
    (path := tmp_path / "a.csv").write_text(growing(times[:at] + typed + times[at + len(typed) :]))
    result = stook("convert", path)
    assert result.status == 2
    assert f"a.csv, row {at + 2}: {typed[0]} is far from" in result.err
    assert f"lack {times[at]}" in result.err


@pytest.mark.parametrize(
    ("times", "values"),
    [
        pytest.param([*DAILY, "2020-08-21"], [*range(20), 90], id="a late harvest"),
        pytest.param([*DAILY, "2020-08-21"], [*range(19), 18, 18], id="a ripe crop"),
        pytest.param([*DAILY, "2020-08-01"], [*range(10), *range(13, 3, -1), 0], id="no leaves"),
        pytest.param(["2020-01-31", *DAILY[1:]], range(20), id="sown long before"),
        pytest.param(["2019-09-25", "2020-07-01", "2020-08-01"], [0, 9, 12], id="three events"),
        pytest.param(["2019-06-01", "2019-10-01", "2020-06-05"], [6, 9, 7], id="double cropping"),
        pytest.param(["2019-07-10", "2020-07-15", "2021-07-12"], [5, 6, 7], id="three harvests"),
        pytest.param([*SAMPLED, "2021-05-10", "2021-06-20"], [*range(6), 2, 4], id="fewer samples"),
        pytest.param(sorted([*WEEKLY, "2020-05-15"]), range(16), id="weekly, and anthesis"),
    ],
)
def test_rows_whose_values_fit_where_they_stand_are_kept(imported, times, values):
    assert len(imported(growing(times, values)).rows) == len(times)


def test_seeded_seasons_with_missing_spells_and_late_harvests_are_kept(imported):
    random, rows = np.random.default_rng(0), []
    for case in range(300):
        step, length = random.choice([1, 7]), random.integers(100, 300)
        spells = np.repeat(random.random(60) > 0.3 * (case % 2), 5)[:length]
        times = [*np.flatnonzero(spells)[::step], length + random.integers(0, 60)]
        for year in range(random.integers(1, 4)):
            sown = np.datetime64("2001-04-01") + 365 * year + random.integers(5)
            grown = np.minimum(np.array(times) / length, 1)
            values = 12 * grown**2 * (3 - 2 * grown)
            rows += [f"A,{case},{sown + t},{v:.2f}" for t, v in zip(times, values, strict=True)]
    assert len(imported("model,case,date,biomass\n" + "\n".join(rows)).rows) == len(rows)
