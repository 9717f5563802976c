"""5 crop models × 4 climate models × 3 scenarios × 4 sites × 20 years, from its file to answers.

Each operation must give what a file gives that pandas has cut or transformed beforehand.
"""

import io
import itertools
import shlex

import pandas as pd
import pytest
from grid_files import factorial

from stook.components.ui.elements import Chart, Findings, Table
from stook.core import compare_models, read_simulations
from stook.core.importing.study import Inputs, Mapping
from stook.core.workspace.studies import import_into
from stook.core.workspace.workspace import open_workspace
from stook.pages import report, similarity
from stook.pages.shell.catalogue import PAGES

YIELD = "yield (t/ha)"
RUNS, SEEN = factorial()
ONE_SITE = ["--baseline", "scenario=historical", "--where", "scenario=ssp585"]
ONE_SITE += ["--where", "site=Obregon", "--members-over", "year"]


def filtered(runs):
    return runs.query("scenario == 'ssp585' and site == 'Obregon'")


def spread(runs):
    return runs.rename(columns={"year": "member"})


def changed(runs):
    past = runs.query("scenario == 'historical'").groupby(["model", "gcm", "site"])[YIELD].mean()
    later = runs.query("scenario != 'historical'")
    return later.assign(
        **{YIELD: later[YIELD] - later.join(past.rename("past"), on=past.index.names)["past"]}
    )


BY_HAND = {
    "filter": (["--where", "scenario=ssp585", "--where", "site=Obregon"], filtered),
    "range": (
        ["--where", "year>=2070", "--where", "model=A,B,E"],
        lambda runs: runs.query("year >= 2070 and model in ['A', 'B', 'E']"),
    ),
    "spread": (["--members-over", "year"], spread),
    "change": (["--baseline", "scenario=historical"], changed),
    "all three": (ONE_SITE, lambda runs: spread(filtered(changed(runs)))),
}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("factorial")
    RUNS.to_csv(folder / "runs.csv", index=False)
    SEEN.to_csv(folder / "field.csv", index=False)
    return folder


@pytest.fixture(scope="module")
def saved(folder):
    """A workspace in which the study opens on the historical scenario."""
    workspace, mapping = (
        open_workspace(folder / "workspace"),
        Mapping(opens_with=("scenario=historical",)),
    )
    import_into(
        workspace, Inputs([folder / "runs.csv"], [folder / "field.csv"], mapping=mapping), "Climate"
    )
    return workspace


def by_hand(tmp_path, transform, runs=RUNS, name="by-hand.csv"):
    transform(runs).to_csv(tmp_path / name, index=False)
    return tmp_path / name


@pytest.mark.parametrize("name", BY_HAND)
def test_an_operation_gives_what_a_file_prepared_by_hand_gives(stook, folder, tmp_path, name):
    options, transform = BY_HAND[name]
    found = stook("compare", folder / "runs.csv", "--pooled", *options).table()
    expected = stook("compare", by_hand(tmp_path, transform), "--pooled").table()
    pd.testing.assert_frame_equal(found, expected)


def test_fit_and_weights_take_the_filter_too(stook, folder, tmp_path):
    cut = [
        by_hand(tmp_path, lambda t: t.query("site == 'Obregon'"), t, n)
        for t, n in ((RUNS, "a.csv"), (SEEN, "b.csv"))
    ]
    for command in (["fit"], ["weights", "--variable", "yield", "--method", "dilution"]):
        whole = [folder / "runs.csv", "--observations", folder / "field.csv"]
        found = stook(*command, *whole, "--where", "site=Obregon")
        assert "Where site is Obregon." in found.err
        expected = stook(*command, cut[0], "--observations", cut[1])
        pd.testing.assert_frame_equal(found.table(), expected.table())


def test_the_python_functions_take_the_operations(folder):
    asked = {"where": ["scenario=ssp585", "site=Obregon"], "members_over": "year"}
    found = compare_models(RUNS, baseline="scenario=historical", **asked)
    expected = compare_models(spread(filtered(changed(RUNS))))
    assert found["distance"].tolist() == pytest.approx(expected["distance"].tolist())
    assert len(read_simulations(folder / "runs.csv", where="site=Obregon")) == len(RUNS) / 4


def test_a_filter_that_leaves_nothing_stops_a_command(stook, folder):
    ended = stook(
        "compare", folder / "runs.csv", "--where", "scenario=ssp585", "--where", "year<2000"
    )
    assert (ended.status, ended.out) == (2, "")
    assert "There is no case where scenario is ssp585 and year < 2000" in ended.err


@pytest.mark.parametrize(
    ("query", "cases", "caption"),
    [
        ("", 320, "Where scenario is historical."),
        ("where=site=Obregon", 80, "Where scenario is historical and site is Obregon."),
        ("where=scenario=ssp126", 320, "Where scenario is ssp126."),
        ("where=scenario=*", 960, ""),
        ("baseline=scenario=historical", 640, "Change from scenario historical."),
        ("over=scenario", 640, "Spread over scenario."),
    ],
)
def test_the_opening_filter_gives_way_to_any_use_of_its_factor(saved, show, query, cases, caption):
    view = show(similarity.PAGE, saved, query)
    assert view.caption == caption
    assert f"Pooled over {cases} cases" in view.by_id["heatmap"].caption


@pytest.mark.parametrize(
    "page", [p for p in PAGES if p.of_study and p.path != "season"], ids=lambda page: page.path
)
def test_every_result_of_every_page_names_the_view(saved, show, page):
    view = show(page, saved, "where=site=Obregon&where=year<=2000")
    results = [e for e in view.elements if isinstance(e, Chart | Table | Findings)]
    assert results
    for result in results:
        assert result.caption.endswith("site is Obregon and year ≤ 2000."), result.title
    assert "Obregon" in view.about["view"]


def test_a_reports_command_carries_the_view(saved, show):
    view = show(report.PAGE, saved, "where=site=Obregon&where=year<=2000")
    command = shlex.split(view.by_id["reproduction"].text.rpartition("Command: ")[2])
    conditions = [after for word, after in itertools.pairwise(command) if word == "--where"]
    assert conditions[-2:] == ["site=Obregon", "year<=2000"]
    assert '"opens_with": ["scenario=historical"]' in view.by_id["reproduction"].text
    assert "--view" not in command
    assert "We kept only the runs where scenario is historical" in view.by_id["methods"].text


def test_in_a_browser_one_asks_which_models_respond_alike(tab, serve, workspace, folder, stook):
    tab.open(f"{serve(workspace)}/studies").upload(folder / "runs.csv")
    tab.click("Save study")
    tab.click("Open the study")
    tab.click("Similarity")
    tab.click("Change from")
    tab.choose("Baseline", "scenario: historical")
    for factor, level in (("scenario", "ssp585"), ("site", "Obregon")):
        tab.page.mouse.click(900, 20)
        tab.click("Filter")
        tab.choose(factor, level)
    tab.click("Spread over")
    tab.page.locator("#folded-over").get_by_role("button", name="year").click()
    tab.settle().page.keyboard.press("Escape")

    numbers = pd.read_csv(io.BytesIO(tab.download("CSV", "heatmap"))).query("a != b")
    expected = stook("compare", folder / "runs.csv", "--pooled", *ONE_SITE).table()
    assert numbers["distance"].tolist() == pytest.approx(expected["distance"].tolist())
    assert numbers["view"].str.startswith("Change from scenario historical; where").all()
    leaves = "".join(tab.traces("dendrogram")[1]["hovertext"])
    assert {"D", "E"} in ({*leaves[:2]}, {*leaves[-2:]})  # those that lose 8% a degree

    tab.click("Maps")
    assert "yield falls in 1 of 1 site" in tab.panel("findings").inner_text()
    tab.click("Filter")
    tab.page.get_by_label("year to").fill("1990")
    tab.page.wait_for_url("**1990*")
    assert "There is no case where" in tab.settle().panel("no-view").inner_text()
    tab.page.keyboard.press("Escape")
    tab.click("Remove “year ≤ 1990”")
    assert tab.panel("places").is_visible()


def test_isimip_opens_as_a_map_of_france_and_germany(tab, serve, workspace, reference):
    import_into(workspace, Inputs([reference / "isimip"]), "ISIMIP")
    tab.open(f"{serve(workspace)}/studies").click("Open")
    assert "weighted by area" in tab.panel("answers").inner_text()
    tab.click("Maps →")
    assert "weighted by area" in tab.panel("findings").inner_text()
    tab.click_at("places", 2.3, 48.8)
    assert "At 48.75° N, 2.25° E" in tab.panel("place").inner_text()
    assert len(tab.traces("place")[0]["x"]) > 140
