from dataclasses import replace

import numpy as np
import pytest

from stook.core.compute import codec
from stook.core.forecast import Options, forecast, hindcast
from stook.core.forecast.options import years_in
from stook.core.forecast.registry import METHODS
from stook.core.model.errors import StookError
from stook.core.model.panels.panel import Panel

every_method = pytest.mark.parametrize("method", METHODS)
with_predictors = pytest.mark.parametrize("method", ["spatial", "iccyf"])


def blanked(panel, rows, columns):
    frame = panel.to_frame()
    frame.loc[frame.eval(rows), frame.filter(regex=columns).columns] = np.nan
    return Panel.from_frame(frame)


def scrambled(panel, rows, columns):
    """Other numbers, and some gaps, in these cells."""
    frame, rng = panel.to_frame(), np.random.default_rng(1)
    at = frame.eval(rows), frame.filter(regex=columns).columns
    noise = rng.uniform(1, 9000, frame.loc[at].shape)
    frame.loc[at] = np.where(noise < 900, np.nan, noise)
    return Panel.from_frame(frame)


@every_method
@pytest.mark.parametrize(
    ("scheme", "left_out", "unseen"),
    [
        ("forward", 1, [("year > 2008", r"yield|area|\d")]),
        ("leave-one-year-out", 1, []),
        ("leave-one-year-out", 3, [("2006 <= year <= 2008", "yield|area")]),
    ],
)
def test_scrambling_what_a_forecast_may_not_see_changes_nothing(
    simulate, method, scheme, left_out, unseen
):
    panel, regions = simulate(regions=3)

    def run(panel):
        result = hindcast(panel, regions, (2008,), Options(method, week=26), scheme, left_out)
        first = result.forecasts[0]
        return codec.pack([first.draws, first.drivers, first.totals()[["mean", "q10", "area_ha"]]])

    hidden = panel
    for rows, columns in [("year == 2008", "yield|area|30|34"), *unseen]:
        hidden = scrambled(hidden, rows, columns)
    assert run(hidden) == run(panel)
    assert run(scrambled(panel, "year == 2004", "yield")) != run(panel)


@every_method
def test_a_region_that_starts_later_plays_no_part(simulate, method):
    panel, regions = simulate(regions=4)
    late = blanked(panel, "region == 'R1' and year < 2010", r"yield|area|\d")
    never = panel.with_regions(np.array(panel.regions) != "R1")
    first, second = (forecast(p, regions, 2008, Options(method)) for p in (late, never))
    assert first.scored().equals(second.scored())
    assert first.totals().equals(second.totals())


@with_predictors
def test_a_forecast_sees_its_own_year_up_to_the_week(simulate, method):
    panel, regions = simulate(regions=3)
    changed = Panel.from_frame(panel.to_frame().eval("rain26 = rain26 + (year == 2014)"))

    def mean(panel, week):
        return forecast(panel, regions, 2014, Options(method, week)).draws.mean()

    assert mean(changed, 25) == mean(panel, 25)
    assert mean(changed, 26) > mean(panel, 26) + 100


@every_method
def test_a_forecast_is_the_forward_hindcast_and_follows_its_seed(simulate, method):
    panel, regions = simulate(regions=3)
    single = forecast(panel, regions, 2012, Options(method))
    folds = hindcast(panel, regions, (2011, 2012), Options(method), "forward")
    assert np.array_equal(single.draws, codec.unpack(codec.pack(folds)).forecasts[1].draws)
    other = forecast(panel, regions, 2012, Options(method, seed=1))
    assert not np.array_equal(single.draws, other.draws)


@with_predictors
def test_known_effects_are_recovered(simulate, method):
    panel, regions = simulate(years=36)
    base = forecast(panel, regions, 2026, Options(method))
    for name, effect in (("rain26", 300), ("ndvi34", 200), ("heat26", 0)):
        frame = panel.to_frame()
        frame.loc[frame["year"] == 2026, name] += 1
        moved = forecast(Panel.from_frame(frame), regions, 2026, Options(method))
        assert moved.draws.mean() - base.draws.mean() == pytest.approx(effect, abs=60), name

    rain = base.drivers[base.drivers["driver"] == "rain"]
    truth = 300 * panel.to_frame().query("year == 2026")["rain26"].to_numpy()
    assert (
        np.sqrt(((rain["effect"].to_numpy() - truth) ** 2).mean()) < 0.4 * np.abs(truth).mean() + 40
    )


@with_predictors
@pytest.mark.parametrize("week", [26, None])
def test_intervals_hold_their_coverage_for_regions_and_totals(simulate, method, week):
    """One year from each of many panels, since the years of one panel share its luck."""
    inside, totals, errors = [], [], []
    for seed in range(30):
        result = forecast(*simulate(regions=4, seed=seed), 2014, Options(method, week))
        rows, total = result.scored(), result.totals().iloc[-2]
        inside.extend(rows["observed"].between(rows["q10"], rows["q90"]))
        totals.append(total["q10"] < total["observed"] < total["q90"])
        errors.extend(rows["mean"] - rows["observed"])
    assert 0.7 < np.mean(inside) < 0.92
    assert 0.62 < np.mean(totals) < 0.97
    unknowable = 250 if week else 150
    assert np.sqrt(np.mean(np.square(errors))) < 1.5 * unknowable


GAPS = {
    "scattered yields": ("(year + area_ha // 1000) % 5 == 0", "yield"),
    "a year's yields": ("year == 2013", "yield|area"),
    "a whole year": ("year == 2003", r"yield|area|\d"),
    "scattered weeks": ("(year + area_ha // 1000) % 3 == 0", "rain22|heat30|ndvi26"),
    "a short record": ("region == 'R1' and year < 2012", "yield"),
    "one yield": ("region == 'R1' and year != 2005", "yield"),
    "a late satellite": ("year < 2000", "ndvi"),
    "a region without NDVI": ("region == 'R1'", "ndvi"),
    "a region without this year's row": ("region == 'R1' and year == 2014", r"yield|area|\d"),
    "no NDVI this season": ("year == 2014", "ndvi"),
    "no predictors": ("year > 0", r"\d"),
    "no areas": ("year > 0", "area"),
    "four years": ("year < 2010", "yield"),
}


@every_method
@pytest.mark.parametrize("gap", GAPS)
def test_gaps_still_give_every_region_a_sound_forecast(simulate, method, gap):
    panel, regions = simulate(regions=4)
    result = forecast(blanked(panel, *GAPS[gap]), regions, 2014, Options(method))
    assert result.regions == panel.regions
    errors = (result.draws.mean(axis=0) - panel.yields[-1]) / result.draws.std(axis=0)
    assert np.abs(errors).max() < 3.5
    assert result.draws.std(axis=0).max() < 1500
    assert np.isfinite(result.totals()["mean"]).all()


@with_predictors
def test_a_region_that_lacks_a_predictor_this_year_is_less_sure(simulate, method):
    panel, regions = simulate()
    gappy = blanked(panel, "region == 'R1' and year == 2014", "rain")
    whole, lacking = (
        forecast(p, regions, 2014, Options(method)).draws.std(0) for p in (panel, gappy)
    )
    assert lacking[1] > 1.3 * whole[1]
    assert lacking[6] == pytest.approx(whole[6], rel=0.1)


@every_method
def test_a_year_with_no_row_an_island_and_a_lone_region_are_forecast(simulate, grid, method):
    panel, _ = simulate(regions=4)
    result = forecast(panel, grid(9, islands=[2]), 2015, Options(method))
    assert result.draws.mean() == pytest.approx(panel.yields[-5:].mean(), rel=0.15)
    assert np.isnan(result.observed).all()
    assert ('"R2"' in " ".join(result.notes)) == (method != "trend")
    assert forecast(*simulate(regions=1), 2014, Options(method)).draws.shape[1] == 1


@every_method
def test_yields_that_never_change_are_forecast_as_they_are(simulate, method):
    panel, regions = simulate(regions=3)
    flat = replace(panel, yields=np.full_like(panel.yields, 2500))
    assert forecast(flat, regions, 2014, Options(method)).draws == pytest.approx(2500, abs=5)


def test_only_the_spatial_method_forecasts_a_region_that_was_never_surveyed(simulate):
    panel, regions = simulate()
    panel = blanked(panel, "region == 'R1'", "yield")
    spread = forecast(panel, regions, 2014).draws.std(axis=0)
    assert spread[1] > 1.3 * np.delete(spread, 1).max()
    result = forecast(panel, regions, 2014, Options("iccyf"))
    assert "R1" not in result.regions
    assert any('no forecast, for "R1"' in note for note in result.notes)


@with_predictors
def test_a_mistyped_yield_hardly_moves_the_forecast(simulate, method):
    panel, regions = simulate()
    yields = panel.yields.copy()
    yields[-3, 2] *= 10
    clean, typed = (
        forecast(p, regions, 2014, Options(method)).draws
        for p in (panel, replace(panel, yields=yields))
    )
    assert np.abs(typed.mean(axis=0) - clean.mean(axis=0)).max() < 150
    assert typed.std(axis=0).max() < 1.5 * clean.std(axis=0).max()


@with_predictors
def test_this_seasons_ndvi_in_another_unit_is_left_out_and_named(simulate, method):
    panel, regions = simulate(regions=3)
    frame = panel.to_frame()
    frame.loc[frame["year"] == 2014, frame.filter(like="ndvi").columns] *= 10_000
    result = forecast(Panel.from_frame(frame), regions, 2014, Options(method))
    without = forecast(blanked(panel, "year == 2014", "ndvi"), regions, 2014, Options(method))
    assert np.array_equal(result.draws, without.draws)
    assert '"ndvi" in 2014' in result.notes[0]


def test_regions_that_are_copies_of_each_other_get_one_forecast(simulate):
    panel, regions = simulate(regions=36, years=6)
    first = [0] * 36
    copies = replace(panel, yields=panel.yields[:, first], values=panel.values[:, first])
    draws = forecast(copies, regions, 1996).draws
    assert np.ptp(draws.mean(axis=0)) < 0.05 * draws.std()


def test_the_spatial_method_minds_neither_the_units_nor_the_names_of_predictors(simulate):
    panel, regions = simulate(regions=4)
    frame = panel.to_frame()
    frame[frame.filter(like="heat").columns] = 1e4 * frame.filter(like="heat") + 273
    frame["yield_kg_ha"] *= 10
    other = Panel.from_frame(frame.rename(columns=lambda name: name.replace("rain", "pluie_w")))
    expected = 10 * forecast(panel, regions, 2014).draws.mean(axis=0)
    assert forecast(other, regions, 2014).draws.mean(axis=0) == pytest.approx(expected, rel=2e-3)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda p, r: forecast(p, r, 1993), "at least 4 earlier years, and the panel has 2"),
        (lambda p, r: forecast(p, r, 2104), "2104 is out of reach .* 1991 to 2014"),
        (lambda p, r: forecast(p, replace(r, ids=("R0", "x", "R2")), 2014), 'region "R1"'),
        (
            lambda p, r: forecast(p, r, 2014, Options(variables=("snow",))),
            '"snow". It has: heat, ndvi, rain',
        ),
        (lambda p, r: hindcast(p, r, (2015,), Options("trend")).scores(), "surveyed yield"),
        (lambda p, r: Options(week=60), "week must be from -51 to 53, not 60"),
        (lambda p, r: Options("iccyf", nuts=True), "spatial method only"),
        (lambda p, r: years_in("2020-2000"), '"2020-2000" is not a span'),
    ],
)
def test_what_cannot_be_forecast_is_refused_with_its_cause(simulate, call, message):
    with pytest.raises(StookError, match=message):
        call(*simulate(regions=3))


def test_the_order_of_columns_changes_no_draw(simulate):
    panel, regions = simulate(regions=4)
    reversed_ = Panel.from_frame(panel.to_frame().iloc[:, ::-1])
    first, second = (forecast(each, regions, 2014).draws for each in (panel, reversed_))
    np.testing.assert_array_equal(first, second)


def test_years_left_out_going_forward_do_not_count_as_a_past(simulate):
    with pytest.raises(
        StookError, match="4 earlier years besides the 3 left out, and the panel has 3"
    ):
        hindcast(*simulate(regions=3), (1996,), Options("trend"), "forward", 3)
