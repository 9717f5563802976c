"""Every route, page, download and callback, tried by a visitor and by another user.

Nothing here lists them. The owner's screens are crawled, and whatever they offer is replayed, so
a new page or button is covered as soon as a link leads to it.
"""

import json
import re
import threading
from types import SimpleNamespace
from unittest.mock import Mock
from urllib.parse import parse_qsl, urlencode, urlsplit

import numpy as np
import pandas as pd
import pytest
import shapely
from serving import ROOT, Visitor

from stook.app import PAGES
from stook.core.compute import codec
from stook.core.importing.dataset.contents import DataSetContents, write_dataset
from stook.core.model.block import END
from stook.core.model.errors import StookError
from stook.core.workspace.jobs.job import Job
from stook.core.workspace.workspace import Workspace

SECRET = "Confidential"
BATCH = "batch0001"
CALLBACK = "_dash-update-component"
OPEN_TO_VISITORS = {"/health", "/login", "/assets/login.css", "/assets/logo.svg"}


@pytest.fixture
def site(team, workspace, serve_team, make_study, monkeypatch):
    """The owner has a study, a data set, an upload and a job, all full of the secret."""
    owner, rng, finished = team["owner"], np.random.default_rng(1), threading.Event()
    # Jobs stay in the queue, and results are computed at once, and so are in the cache.
    held = SimpleNamespace(Popen=lambda *_, **__: Mock(wait=finished.wait), DEVNULL=None)
    monkeypatch.setattr("stook.core.workspace.jobs.spawning.subprocess", held)
    monkeypatch.setattr(
        Workspace, "result", lambda own, task, *args, **_: task(*args, work=own.work(print))
    )
    cases, models = ([f"{SECRET} {kind} {n}" for n in range(3)] for kind in ("case", "model"))
    with owner.studies.adding(f"{SECRET} study") as study:
        shapes = {"yield": 5, "lai": (4, 5)}
        simulations = {
            variable: {case: {m: rng.gamma(4, size=shape) for m in models} for case in cases}
            for variable, shape in shapes.items()
        }
        seen = [(case, "yield", END, 3.0 + n) for n, case in enumerate(cases)]
        make_study(simulations, seen, folder=study.folder)
    with owner.datasets.adding(f"{SECRET} data set") as data:
        index = pd.MultiIndex.from_product([cases, range(2010, 2022)], names=["region", "year"])
        rows = pd.DataFrame({"yield_kg_ha": rng.normal(3000, 200, len(index))}, index)
        outlines = [
            {"id": id, "properties": {}, "geometry": shapely.box(x, 0, x + 1, 1).__geo_interface__}
            for x, id in enumerate(cases)
        ]
        table = rows.reset_index().assign(crop=f"{SECRET} crop", area_ha=1.0)
        write_dataset(
            data.folder, DataSetContents(table, geojson=json.dumps({"features": outlines}))
        )
    (folder := owner.uploads.folder(BATCH) / "files").mkdir(parents=True)
    (folder / f"{SECRET}.csv").write_text(f"model,case,yield (t/ha)\n{SECRET},a,1\nB,a,2\n")
    job = owner.jobs.start(Job("job1", title=SECRET), codec.pack((owner, "", ())))

    app = serve_team(workspace)
    monkeypatch.setenv("STOOK_MIRROR", app.url)  # so that a fetch stays on this computer
    private = {"study": study.id, "data": data.id, "batch": BATCH, "job": job.id}
    yield SimpleNamespace(app=app, url=app.url, root=workspace.root, private=private)
    finished.set()


def components(tree):
    """The properties of every component on a screen."""
    if isinstance(tree, list):
        for child in tree:
            yield from components(child)
    elif isinstance(tree, dict):
        props = tree.get("props", tree)
        yield props
        yield from components(props.get("children"))


def crawl(visitor, starts, ids):
    """Screens by address: the `starts`, their other views, and links that name one of `ids`."""
    screens, waiting, followed = {}, list(starts), set()
    while waiting:
        url = urlsplit(waiting.pop(0))
        query = {key: value for key, value in sorted(parse_qsl(url.query)) if value}
        if (target := f"{url.path}?{urlencode(query)}") in screens:
            continue
        answer = visitor.view(target)
        assert answer.status_code == 200, target
        screens[target] = list(components(list(answer.json()["response"].values())))
        for props in screens[target]:
            links = [props.get("data-link", ""), props.get("data-target", "")]
            if isinstance(props.get("id"), dict):
                views = props["data"] if props["id"].get("choice") == "view" else []
                links += [f"?view={option['value']}" for option in views]
            for link in links:
                leads_on = link.startswith("?view=") or any(id in link for id in ids)
                if leads_on and (url.path, link) not in followed:
                    followed.add((url.path, link))
                    changes = dict(parse_qsl(urlsplit(link).query, keep_blank_values=True))
                    waiting.append(f"{url.path}?{urlencode(query | changes)}")
    return screens


def presses(callback, url, screen):
    """The request that each of a screen's components would send to this callback."""

    def given(dependency, pressed):
        name, id = dependency["property"], dependency["id"]
        if not id.startswith("{"):
            own = next((props for props in screen if props.get("id") == id), {"href": url})
            return {"id": id, "property": name, "value": 1 if id == pressed else own.get(name)}
        return [
            {"id": p["id"], "property": name, "value": 1 if p["id"] == pressed else typed(p, name)}
            for p in screen
            if isinstance(p.get("id"), dict) and p["id"].keys() == json.loads(id).keys()
        ]

    def typed(props, name):
        return "Typed by somebody" if name == "value" else props.get(name)

    for dependency in callback["inputs"]:
        found = given(dependency, None)
        for source in found if isinstance(found, list) else [found]:
            id = source["id"]
            text = id if isinstance(id, str) else json.dumps(id, sort_keys=True, separators=",:")
            yield {
                "output": callback["output"],
                "outputs": [],
                "inputs": [given(one, id) for one in callback["inputs"]],
                "state": [given(one, None) for one in callback["state"]],
                "changedPropIds": [f"{text}.{source['property']}"],
            }


def replays(screens, callbacks):
    """Method, path and body for showing each screen, for each download, and for each button."""
    asks = {}
    for target, screen in screens.items():
        query = urlsplit(target).query
        asks[target] = "POST", CALLBACK, Visitor.showing(f"/{target}")
        for file in (p["href"] for p in screen if "/download/" in p.get("href", "")):
            asks.setdefault(urlsplit(file).path, ("GET", file, None))
        for call in (c for one in callbacks for c in presses(one, f"/{target}", screen)):
            asks.setdefault((*call["changedPropIds"], "into=" in query), ("POST", CALLBACK, call))
    return asks.values()


def possessions(site, team):
    """All that the other user must not change."""
    owner = team["owner"]
    homes = [s.root / entry.id for s in (owner.studies, owner.datasets) for entry in s.entries()]
    files = [file for home in homes for file in home.rglob("*") if file.is_file()]
    files += [*owner.uploads.files(BATCH), owner.people.root / "people.json"]
    files += (owner.jobs.root / site.private["job"]).iterdir()
    return {file: file.read_bytes() for file in files}


def test_a_visitor_gets_only_the_health_check_and_the_login_page(site):
    visitor = Visitor(site.url)
    visitor.ask("GET", "login")  # so that no refusal is for want of a CSRF token
    paths = {re.sub("<[^>]*>", "x", rule.rule) for rule in site.app.url_map.iter_rules()}
    paths |= {f"/assets/{file.name}" for file in (ROOT / "assets").iterdir()}
    paths |= {f"/export/{site.private['study']}", "/login/x", "/health/x", "/assets/login.css/x"}
    for path in paths - OPEN_TO_VISITORS:
        for method in ("GET", "HEAD", "OPTIONS", "POST", "PUT", "DELETE"):
            assert visitor.ask(method, path).status_code == 401, (method, path)
    assert [visitor.ask("GET", path).status_code for path in OPEN_TO_VISITORS] == [200] * 4


def test_nobody_else_sees_or_changes_anything_by_any_route_or_callback(site, team):
    owner, admin, other = (Visitor(site.url).sign_in(name) for name in ("owner", "admin", "other"))
    visitor = Visitor(site.url)
    visitor.ask("GET", "login")
    study, data, batch, job = (f"{key}={value}" for key, value in site.private.items())
    ids = [site.private["study"], site.private["data"], team["owner"].user]
    starts = [f"{page.path}?{study}&{data}&method=trend" for page in PAGES]
    for page, into in (("import", ids[0]), ("forecast", ids[1])):
        starts += [f"{page}?{query}&view=data" for query in (batch, f"{batch}&into={into}", job)]
    screens = crawl(owner, starts, ids) | crawl(admin, ["people", "jobs"], ids)
    pages = {urlsplit(target).path for target, screen in screens.items() if SECRET in str(screen)}
    assert pages == {page.path for page in PAGES}
    assert [SECRET in person.view("jobs").text for person in (owner, admin)] == [True, False]

    callbacks = owner.ask("GET", "_dash-dependencies").json()
    callbacks = [one for one in callbacks if not one["clientside_function"]]
    asks = [
        ("GET", f"upload/{BATCH}/files/{SECRET}.csv", None),
        ("PUT", f"upload/{BATCH}/files/more.csv", {}),
        ("POST", f"upload/{BATCH}?drop=1&address=import?", None),
        *(("GET", f"export/{id}", None) for id in ids[:2]),
        *replays(screens, [callback for callback in callbacks if callback["no_output"]]),
    ]
    called = {call["output"] for _, path, call in asks if path == CALLBACK}
    assert called == {callback["output"] for callback in callbacks}
    routes = site.app.url_map.bind("")
    reached = {routes.match(f"/{urlsplit(p).path.lstrip('/')}", m)[0] for m, p, _ in asks}
    own = {name for name in site.app.view_functions if not name.startswith(("/", "_"))}
    assert {name.partition(".")[0] for name in own - reached} == {"health", "login"}

    before = possessions(site, team)
    for method, path, call in asks:
        assert visitor.ask(method, path, json=call).status_code == 401
        answer = other.ask(method, path, json=call)
        assert answer.status_code in (200, 204, 400, 404), (path, call)
        assert SECRET not in answer.text, (path, call)
        assert "export" not in path or answer.status_code == 404
    for file in site.root.glob("jobs/*/call"):
        workspace, task, args = codec.unpack(file.read_bytes())
        if workspace.user == team["other"].user:
            with pytest.raises(StookError):
                codec.resolve(task)(*args, work=workspace.work(print))
    assert possessions(site, team) == before
    assert SECRET not in admin.view(f"studies?{study}").text

    # Sharing lets them look, and still not change.
    for store, id in zip((team["owner"].studies, team["owner"].datasets), ids, strict=False):
        store.share(id, True)
    before = possessions(site, team)
    changes = [call for _, path, call in asks if path == CALLBACK and not call["outputs"]]
    for call in changes:
        assert other.ask("POST", CALLBACK, json=call).status_code < 500, call
    assert SECRET in other.view(f"similarity?{study}").text
    assert [other.ask("GET", f"export/{id}").status_code for id in ids[:2]] == [200, 200]
    assert possessions(site, team) == before

    # The same requests do work for the owner, or their failing would show nothing.
    for call in changes:
        owner.ask("POST", CALLBACK, json=call)
    assert team["owner"].studies.entries() == team["owner"].datasets.entries() == []
    assert (team["owner"].jobs.root / site.private["job"] / "cancel").exists()
