"""The main walk in Firefox. Playwright drives only its own build, so this speaks WebDriver BiDi."""

import io
import itertools
import json
import shutil
import subprocess
import zipfile

import pytest
from browsing import SETTLED
from PIL import Image
from serving import until
from websockets.sync.client import connect


class Firefox:
    """One tab. A console error goes into `problems`."""

    def __init__(self, socket):
        self.socket, self.ids, self.problems = socket, itertools.count(), []
        self.send("session.new", capabilities={})
        self.send("session.subscribe", events=["log.entryAdded"])
        self.tab = {"context": self.send("browsingContext.create", type="tab")["context"]}
        self.send(
            "browsingContext.setViewport", **self.tab, viewport={"width": 1280, "height": 900}
        )

    def send(self, method, **params):
        self.socket.send(json.dumps({"id": next(self.ids), "method": method, "params": params}))
        while (message := json.loads(self.socket.recv(120)))["type"] == "event":
            if message["params"]["level"] == "error":
                self.problems.append(message["params"]["text"])
        assert message["type"] == "success", message
        return message["result"]

    def run(self, code):
        """The value of some JavaScript, or a reference to it if it is an element."""
        reply = self.send("script.evaluate", expression=code, target=self.tab, awaitPromise=True)
        assert reply["type"] == "success", reply["exceptionDetails"]["text"]
        result = reply["result"]
        return {"sharedId": result["sharedId"]} if "sharedId" in result else result.get("value")

    def settle(self):
        for _ in range(2):
            self.run("new Promise((go) => setTimeout(go, 150))")
            until(lambda: self.run(f"({SETTLED})()"), pause=0.1)

    def find(self, selector, text=""):
        code = f"""[...document.querySelectorAll({json.dumps(selector)})]
            .find((one) => one.textContent.includes({json.dumps(text)}))"""
        until(lambda: self.run(code), pause=0.1)
        self.run(f"{code}.scrollIntoView({{block: 'center'}})")
        return self.run(code)

    def click(self, selector, text=""):
        origin = {"type": "element", "element": self.find(selector, text)}
        steps = [
            {"type": "pointerMove", "origin": origin, "x": 0, "y": 0},
            *({"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")),
        ]
        mouse = {"type": "pointer", "id": "mouse", "actions": steps}
        self.send("input.performActions", **self.tab, actions=[mouse])
        self.settle()

    def upload(self, *paths):
        # The system's file chooser can't be driven, so its input goes on the page instead.
        self.run("HTMLInputElement.prototype.click = function () { document.body.append(this) }")
        self.click(".choose-files")
        chooser = self.find("input[type=file]")
        self.send("input.setFiles", **self.tab, element=chooser, files=[*map(str, paths)])


@pytest.fixture
def firefox(tmp_path):
    if not (program := shutil.which("firefox-esr") or shutil.which("firefox")):
        pytest.skip("no Firefox")
    preferences = {
        "network.dns.disabled": True,  # so that it reaches none of Mozilla's services
        "network.proxy.type": 0,
        "browser.download.folderList": 2,
        "browser.download.dir": str(tmp_path),
        "browser.download.alwaysOpenPanel": False,
    }
    (profile := tmp_path / "profile").mkdir()
    lines = (f'user_pref("{name}", {json.dumps(value)});' for name, value in preferences.items())
    (profile / "user.js").write_text("\n".join(lines))
    options = "--headless", "--no-remote", "--remote-debugging-port", "0", "--profile", profile
    process = subprocess.Popen([program, *options])
    try:
        announced = profile / "WebDriverBiDiServer.json"
        address = json.loads(until(lambda: announced.exists() and announced.read_text()))
        with connect(f"ws://127.0.0.1:{address['ws_port']}/session", proxy=None) as socket:
            yield (browser := Firefox(socket))
        assert browser.problems == []
    finally:
        process.kill()
        process.wait()


def test_from_files_to_every_page_and_its_figures(firefox, serve, workspace, tmp_path):
    rows = [
        f"{model},Field {case},{4 + case + bias + case % 2 * bias}"
        for model, bias in (("Near", 0.1), ("Middling", 0.5), ("Far", 2), ("observed", 0))
        for case in range(6)
    ]
    (tmp_path / "runs.csv").write_text("\n".join(["model,case,yield (t/ha)", *rows]))
    url = f"{serve(workspace)}/studies"
    firefox.send("browsingContext.navigate", **firefox.tab, url=url, wait="complete")
    firefox.settle()
    firefox.upload(tmp_path / "runs.csv")
    firefox.click("button", "Save study")
    firefox.click("a, button", "Open the study")

    for page in ("Overview", "Fit", "Explain", "Ensemble", "Similarity"):
        firefox.click("#menu a", page)
        assert firefox.run("document.querySelector('h1').textContent") == page
        assert firefox.run("document.querySelectorAll('.plot .main-svg .trace').length")
        assert not firefox.run("document.querySelector('.notice.error, .notice.failed')")
        if page == "Fit":
            firefox.find(".ag-row", "Near")
    assert "Near is nearest the observations" in firefox.run("document.body.textContent")

    firefox.click("#panel-heatmap .export summary")
    firefox.click("#panel-heatmap .export button", "All figures")
    saved = until(lambda: next(filter(zipfile.is_zipfile, tmp_path.glob("*.zip")), None))
    with zipfile.ZipFile(saved) as archive:
        files = {name.rpartition("-")[2]: archive.read(name) for name in archive.namelist()}
    assert b'class="cells"' in files["heatmap.svg"]
    assert b"<image" not in files["heatmap.svg"]
    image = Image.open(io.BytesIO(files["heatmap.png"]))
    assert image.info["dpi"] == pytest.approx((600, 600), abs=0.01)
    darkest = (11, 52, 112)
    assert darkest in {colour for _, colour in image.convert("RGB").getcolors(2**24)}
