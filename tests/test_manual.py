"""The manual's links lead somewhere, and its tutorials give the figures that they quote in bold."""

import re
import shlex
import shutil
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from stook.components.text.references import REFERENCES
from stook.components.ui.elements import Findings
from stook.core.workspace.workspace import Workspace
from stook.pages.shell.catalogue import PAGES

ROOT = Path(__file__).parents[1]
MANUAL = [
    path
    for pattern in ("*.md", "docs/**/*.md", "data/*/*.md", "examples/*/*.md")
    for path in ROOT.glob(pattern)
]
NUMBER = r"-?\d[\d,]*(?:\.\d+)?"


def read(path):
    return path.read_text(encoding="utf-8")


def prose(path):
    return re.sub(r"```.*?```", "", read(path), flags=re.DOTALL)


def anchors(path):
    headings = re.findall(r"^#+ (.+)", prose(path), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_every_link_leads_to_a_file_and_a_heading():
    broken, reached = [], set()
    for path in MANUAL:
        for link in map(urlsplit, re.findall(r"\]\((?!http)([^)]+)\)", prose(path))):
            reached.add(target := (path.parent / link.path).resolve() if link.path else path)
            if not target.exists() or (link.fragment and link.fragment not in anchors(target)):
                broken.append(f"{path.name}: {link.geturl()}")
    assert broken == []
    assert {path for path in (ROOT / "docs").resolve().rglob("*.*") if path not in reached} == set()


def test_reports_cite_the_works_as_the_manual_does():
    listed = read(ROOT / "docs" / "papers.md").replace("*", "")
    assert [work for work in REFERENCES.values() if work not in listed] == []


@pytest.fixture
def clone(tmp_path, monkeypatch):
    """A folder to work in, with the bundled trials where a clone has them. Jobs run at once."""
    shutil.copytree(ROOT / "data" / "wheat-trials", tmp_path / "data" / "wheat-trials")
    monkeypatch.chdir(tmp_path)

    def at_once(workspace, function, *args, **_):
        return function(*args, work=workspace.work(lambda *_: None))

    monkeypatch.setattr(Workspace, "result", at_once)


@pytest.mark.usefixtures("clone")
@pytest.mark.parametrize("name", ["intercomparison", "calibration", "climate", "forecast"])
def test_each_step_of_a_tutorial_gives_its_figures(name, stook, show, demo_workspace):
    pages = {page.path: page for page in PAGES}
    steps = read(ROOT / "docs" / "tutorials" / f"{name}.md").split("\n## ")
    assert sum("**" in step for step in steps) >= 3
    for step in steps:
        said, cells = "", []
        for address in map(urlsplit, re.findall(r"\((http://127[^)]+)\)", step)):
            view = show(pages[address.path[1:]], demo_workspace, address.query)
            findings = [element for element in view.elements if isinstance(element, Findings)]
            assert findings, address
            said += " ".join(text for f in findings for text in (*f.sentences, *f.more)) + " "
        for script in re.findall(r"```python\n(.*?)```", step, re.DOTALL):
            exec(script, {})
        for command in re.findall(r"```sh\nstook (.*?)```", step, re.DOTALL):
            table = stook(*shlex.split(command.replace("\\\n", ""))).table()
            cells += table.select_dtypes("number").stack().tolist()
        # A sentence may give a loss without its sign.
        numbers = {number.lstrip("-") for number in re.findall(NUMBER, said)}
        for figure in re.findall(rf"\*\*({NUMBER})\*\*", step):
            digits = len(figure.partition(".")[2])
            rounded = {f"{sign * cell:,.{digits}f}" for cell in cells for sign in (1, -1)}
            assert figure in numbers | rounded, f"{figure} in {step.splitlines()[0]!r}: {said}"
