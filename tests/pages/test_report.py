import hashlib
import io
import shlex

import pandas as pd
import pytest

from stook.pages import report

NAME = "</script><script>alert(1)</script>"


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    rows = [
        (m, f"c{c}", "yield", c + i) for i, m in enumerate(["=A1", "B", NAME]) for c in range(4)
    ]
    pd.DataFrame(rows, columns=["model", "case", "variable", "value"]).to_csv(
        "runs.csv", index=False
    )
    (tmp_path / "seen.csv").write_text(
        "case,variable,value\n" + "".join(f"c{c},yield,{c + 1.25}\n" for c in range(4))
    )
    return "runs.csv", "--observations", "seen.csv"


def test_the_command_writes_a_file_that_draws_offline_and_says_what_made_it(
    stook, files, tab, tmp_path
):
    arguments = "report", *files, "--view", "estimator=fair", "--out", "report.html"
    assert stook(*arguments).status == 0
    tab.page.on("dialog", lambda dialog: tab.problems.append(dialog.message))
    tab.page.goto((tmp_path / "report.html").as_uri())
    assert tab.page.locator(".figure").count() == tab.page.locator(".js-plotly-plot").count() > 12
    text = tab.page.inner_text("main")
    expected = (
        "Similarity: yield",
        "Fit: yield",
        "Ensemble: yield",
        "B is nearest the observations",
        NAME,
        "Options: estimator = fair",
        hashlib.sha256((tmp_path / "seen.csv").read_bytes()).hexdigest(),
        shlex.join(["stook", *arguments]),
    )
    assert [part for part in expected if part not in text] == []
    assert text.count("B is nearest the observations") == 1

    workbook = io.BytesIO(tab.download("Download runs_yield_stook-tables.xlsx"))
    sheets = pd.read_excel(workbook, sheet_name=None, engine="calamine")
    assert list(sheets)[1:] == sheets["Contents"]["sheet"].tolist()
    fit = next(sheet for sheet in sheets.values() if "rmse" in sheet).set_index("model")
    assert fit.loc[["=A1", "B"], "rmse"].tolist() == [1.25, 0.25]


def test_an_unknown_variable_is_refused(stook, files, tmp_path):
    result = stook("report", *files, "--variable", "lai", "--out", "report.html")
    assert (result.status, (tmp_path / "report.html").exists()) == (2, False)


def test_the_button_reports_what_was_chosen_on_the_other_pages(tab, serve, demo_workspace):
    tab.open(f"{serve(demo_workspace)}/similarity?centre=NWheat")
    tab.click("Report")
    text = tab.download("Download the report").decode()
    expected = ("Distance from NWheat", "Season: biomass", "--view centre=NWheat", "CIMMYT")
    assert [part for part in expected if part not in text] == []


def test_without_observations_the_methods_claim_no_fit(workspace, make_study, show):
    with workspace.studies.adding("Trial") as draft:
        make_study({"yield": {"c": {"A": [1, 2], "B": [3]}}}, folder=draft.folder)
    text = show(report.PAGE, workspace, "estimator=fair").by_id["methods"].text
    assert "the unbiased estimator" in text
    assert "2 models (A and B), with 1 to 2 members each, in 1 case," in text
    assert "RMSE" not in text


def test_every_chart_prints_across_the_page(stook, files, tab, tmp_path):
    stook("report", *files, "--out", "report.html")
    tab.page.goto((tmp_path / "report.html").as_uri())
    tab.page.emulate_media(media="print")
    boxes = tab.page.locator(".figure > * > * > .main-svg:first-child").evaluate_all(
        "(all) => all.map((svg) => svg.getBoundingClientRect().toJSON())"
    )
    ((_, width),) = {(box["left"], box["width"]) for box in boxes}
    assert 180 < width / 96 * 25.4 <= 210 - 2 * 11


def test_the_pages_command_makes_the_same_study_again(stook, files, workspace, show, tmp_path):
    (tmp_path / "all").mkdir()
    for name in ("runs.csv", "seen.csv"):
        (tmp_path / "all" / name).write_bytes((tmp_path / name).read_bytes())
    arguments = "all", "--observations", "all/seen.csv", "--unit", "yield=kg/ha", "--name", "Trial"
    id = stook("import", *arguments, "--workspace", workspace.root).out.strip()
    view = show(report.PAGE, workspace, f"study={id}&keep=2")
    assert view.by_id["inputs"].numbers()["file"].tolist() == ["all/runs.csv", "seen.csv"]

    (tmp_path / "all" / "seen.csv").unlink()
    facts = dict(line.split(": ", 1) for line in view.by_id["reproduction"].text.split("\n")[1:])
    (tmp_path / "mapping.json").write_text(facts["Import choices (mapping.json)"])
    assert stook(*shlex.split(facts["Command"])[1:]).status == 0
    text = (tmp_path / "report.html").read_text("utf-8")
    assert workspace.study(id).digest in text
    assert "<title>Trial" in text


def test_the_file_fits_a_narrow_window(stook, files, new_tab, tmp_path):
    stook("report", *files, "--out", "report.html")
    page = new_tab(viewport={"width": 768, "height": 1000}).page
    page.goto((tmp_path / "report.html").as_uri())
    boxes = page.locator("h1, p, .main-svg").evaluate_all(
        "(all) => all.map((part) => part.getBoundingClientRect().toJSON())"
    )
    assert all(10 < box["left"] < box["right"] < 758 for box in boxes)
    assert page.evaluate("document.documentElement.scrollWidth") == 768
