"""Fixtures for a team's server: accounts, real server processes, and a client that clicks."""

import contextlib
import json
import os
import re
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path

import psutil
import pytest
import requests

ROOT = Path(__file__).parents[1]
PASSWORD = "correct horse battery"
_LISTENING = re.compile(r"(?:Listening at:|Stook is at) (http\S+)")


def until(condition, seconds=120, pause=0.02):
    """Wait for a true value, and give it."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(pause)
    return value


class Process:
    """A program in a process group of its own, with its output in a file."""

    def __init__(self, command, log, within=(), **environment):
        self._log = log
        clean = {name: value for name, value in os.environ.items() if not name.startswith("STOOK_")}
        with log.open("wb") as stream:
            self.popen = subprocess.Popen(
                [*within, sys.executable, *map(str, command)],
                cwd=ROOT,
                env=clean | {name: str(value) for name, value in environment.items()},
                stdout=stream,
                stderr=stream,
                start_new_session=True,
            )

    @property
    def log(self):
        return self._log.read_text()

    def logged(self, pattern):
        def found():
            ended = self.popen.poll() is not None
            match = re.search(pattern, self.log)
            assert match or not ended, self.log
            return match

        return until(found)[1]

    @property
    def url(self):
        return self.logged(_LISTENING)

    def family(self):
        return [parent := psutil.Process(self.popen.pid), *parent.children(recursive=True)]

    def process_of(self, job):
        commands = {p: p.as_dict(["cmdline"])["cmdline"] or [] for p in self.family()}
        return next((p for p, words in commands.items() if job in " ".join(words)), None)

    def kill(self):
        """As a power cut would: all its processes at once, jobs too."""
        if self.popen.poll() is None:
            family = self.family()
            os.killpg(self.popen.pid, signal.SIGKILL)
            self.popen.wait()
            until(lambda: not any(map(_lives, family)))


def _lives(process):
    with contextlib.suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE


def gunicorn(port=0, app="app:server", workers=2):
    return ["-m", "gunicorn", app, "--bind", f"127.0.0.1:{port}", "--workers", workers]


class Visitor:
    """Does over HTTP what a browser would."""

    def __init__(self, url):
        self.url, self.http = url, requests.Session()
        self.http.trust_env = False
        self.http.headers["Connection"] = "close"  # so that requests spread over the workers

    def ask(self, method, path, **options):
        token = {"X-CSRFToken": self.http.cookies.get("_csrf_token", "")}
        options = {"allow_redirects": False, "timeout": 120} | options
        options["headers"] = token | options.get("headers", {})
        return self.http.request(method, f"{self.url}/{path.lstrip('/')}", **options)

    def submit(self, path, **fields):
        self.ask("GET", path)
        return self.ask("POST", path, data=fields)

    def sign_in(self, name, password=PASSWORD):
        assert self.submit("login", name=name, password=password).status_code == 303
        self.ask("GET", "")
        return self

    @staticmethod
    def showing(url):
        """The callback that draws a page."""
        outputs = [(id, "children") for id in ("menu", "header", "body")] + [("shown", "data")]
        return {
            "output": f"..{'...'.join(map('.'.join, outputs))}..",
            "outputs": [{"id": id, "property": name} for id, name in outputs],
            "inputs": [
                {"id": "url", "property": "href", "value": url},
                {"id": "refresh", "property": "data"},
            ],
            "state": [{"id": "shown", "property": "data"}],
        }

    def view(self, target):
        """The answer that draws a page, asked for again while the page is late."""
        call = self.showing(f"{self.url}/{target}")
        while (
            '"late":true' in (answer := self.ask("POST", "_dash-update-component", json=call)).text
        ):
            time.sleep(0.1)
        return answer

    def shown(self, target):
        """The page as JSON text, once it waits for no job."""

        def content():
            answer = self.view(target)
            assert answer.status_code == 200, answer.text
            return '"working":false' in answer.text and answer.text

        return until(content, 600, pause=0.4)

    def press(self, target, button):
        """Click the button with this id, on a page whose fields are empty."""
        pattern = json.dumps({key: ["ALL"] for key in sorted(button)}, separators=",:")
        callbacks = self.ask("GET", "_dash-dependencies").json()
        callback = next(one for one in callbacks if one["inputs"][0]["id"] == pattern)
        address = {"id": "url", "property": "href", "value": f"{self.url}/{target}"}
        click = {"id": button, "property": "n_clicks", "value": 1}
        call = {
            "output": callback["output"],
            "inputs": [[click], *([] for _ in callback["inputs"][1:])],
            "state": [address if state["id"] == "url" else [] for state in callback["state"]],
            "changedPropIds": [f"{json.dumps(button, sort_keys=True, separators=',:')}.n_clicks"],
        }
        return self.ask("POST", "_dash-update-component", json=call)

    def save(self, batch, data):
        """Upload a file and have it saved as a study. Gives the job."""
        assert self.ask("PUT", f"upload/{batch}/files/runs", data=data).status_code == 204
        assert "Ready to save" in self.shown(f"import?batch={batch}")
        answer = self.press(f"import?batch={batch}", {"import": "save"})
        return re.search(r"job=(\w+)", answer.text)[1]

    def study_from(self, job):
        return re.search(r"study=(\w+)", self.shown(f"import?job={job}"))[1]


@pytest.fixture(autouse=True)
def _never_late(monkeypatch):
    """On a busy machine, a server in this process would otherwise answer "ask again" at random."""
    monkeypatch.setattr("stook.components.ui.background.FIRST_WAIT", 600)


@pytest.fixture
def launch(tmp_path):
    """Start Python with these arguments and environment variables. It is killed after the test."""
    if os.name == "nt":
        pytest.skip("Windows has neither gunicorn nor process groups")
    processes = []

    def start(command, **environment):
        processes.append(Process(command, tmp_path / f"{len(processes)}.log", **environment))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()


@pytest.fixture
def serve_team():
    """Serve a workspace to a team, in this process, and give the Flask app with its `url`."""
    from werkzeug.serving import make_server

    from stook.app import create_app

    servers = []

    def start(workspace, **options):
        app = create_app(workspace, team=True, **options)
        servers.append(server := make_server("127.0.0.1", 0, app, threaded=True))
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        app.url = f"http://127.0.0.1:{server.port}"
        return app

    yield start
    for server in servers:
        server.shutdown()
