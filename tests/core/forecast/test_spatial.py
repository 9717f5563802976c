from dataclasses import replace

import numpy as np
import pytest

from stook.core.compute.work import LOCAL
from stook.core.forecast import Options, forecast
from stook.core.forecast.inputs import inputs_for
from stook.core.forecast.methods.spatial.prediction import predict, problem_of
from stook.core.forecast.methods.spatial.region_groups import alike_regions
from stook.core.model.panels.panel import name_predictors


def inputs_of(panel, regions):
    return inputs_for(panel, regions.neighbours(panel.regions), 2014, None, forward=True)


def test_effects_add_up_to_the_departure_from_a_usual_season(simulate):
    panel, regions = simulate()
    rain = panel.values[..., [p.name for p in panel.predictors].index("rain26")]
    curved = replace(
        panel, yields=panel.yields + 200 * np.abs(rain) + 100 * rain * panel.values[..., 0]
    )
    usual = replace(curved, values=curved.values.copy())
    usual.values[-1] = usual.values[:-1].mean(axis=0)
    actual, normal = (
        predict(inputs_of(each, regions), Options(), np.random.default_rng(0), LOCAL)
        for each in (curved, usual)
    )
    departures = actual.draws.mean(axis=0) - normal.draws.mean(axis=0)
    assert np.abs(departures).max() > 300
    # The mean of a square also holds a variance, which is a little larger in an unusual season.
    assert sum(actual.effects.values()) == pytest.approx(departures, abs=8)
    assert list(actual.effects) == [p.name for p in panel.predictors]


def test_a_telling_variable_is_found_among_a_thousand_unrelated_ones(simulate):
    panel, regions = simulate(regions=12)
    junk = name_predictors([f"junk{i}_index" for i in range(1000)])
    noise = np.random.default_rng(0).normal(size=(*panel.yields.shape, len(junk)))
    wide = replace(
        panel, predictors=panel.predictors + junk, values=np.dstack([panel.values, noise])
    )
    terms = problem_of(inputs_of(wide, regions)).model.terms
    assert {"rain", "ndvi"} < {term.name for term in terms}
    assert len(terms) < 20
    plain, crowded = (forecast(each, regions, 2014).draws for each in (panel, wide))
    assert np.abs(crowded.mean(axis=0) - plain.mean(axis=0)).mean() < 0.5 * plain.std(axis=0).mean()


def test_a_tiny_area_widens_a_forecast_without_inflating_it(simulate):
    panel, regions = simulate()
    areas = panel.areas.copy()
    areas[-2, 3] = 0.01
    plain, tiny = (forecast(p, regions, 2014).draws for p in (panel, replace(panel, areas=areas)))
    assert tiny[:, 3].std() > plain[:, 3].std()
    assert tiny[:, 3].mean() == pytest.approx(plain[:, 3].mean(), rel=0.02)


@pytest.mark.parametrize("predictors", [3, 0])
def test_without_a_map_regions_with_like_seasons_are_neighbours(predictors):
    rng, valley = np.random.default_rng(0), np.arange(18) % 3
    series = rng.normal(size=(30, 3, 4))[:, valley] + 0.5 * rng.normal(size=(30, 18, 4))
    alike = alike_regions(series[..., :predictors], series[..., 3])
    assert alike.sum(axis=0).min() >= 4
    assert not alike[valley[:, None] != valley].any()
