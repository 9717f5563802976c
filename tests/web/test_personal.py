"""`stook serve`, which asks for no login on loopback, and the other ways to start."""

import mimetypes
import re
import socket
import subprocess
import sys
from urllib.parse import urlsplit

import pytest
from serving import PASSWORD, ROOT, Visitor

from stook import app
from stook.core.model.errors import StookError
from stook.web import listener


@pytest.fixture(scope="module")
def client(demo_workspace):
    return app.create_app(demo_workspace).test_client()


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({"Host": "127.0.0.1:8050", "Origin": "http://127.0.0.1:8050"}, 200),
        ({"Host": "[::1]:8050"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "document"}, 200),
        ({"Sec-Fetch-Site": "cross-site", "Sec-Fetch-Dest": "script"}, 403),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "127.0.0.1.example"}, 403),
        ({"Host": "["}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://localhost:9999"}, 403),
        ({"Origin": "null"}, 403),
        ({"X-Forwarded-For": "192.0.2.1"}, 403),
    ],
)
def test_a_foreign_host_origin_or_proxy_is_refused(client, headers, status):
    assert client.get("/_dash-layout", headers=headers).status_code == status


def test_another_computer_is_refused_whatever_host_it_names(client):
    assert client.get("/", environ_base={"REMOTE_ADDR": "192.0.2.1"}).status_code == 403


def test_scripts_keep_their_type_whatever_the_system_takes_it_to_be(demo_workspace):
    mimetypes.add_type("text/plain", ".js")  # as some programs leave Windows' registry
    client = app.create_app(demo_workspace).test_client()
    scripts = re.findall(r'<script src="(.*?)"', client.get("/").text)
    assert {client.get(script).mimetype for script in scripts} == {"text/javascript"}


def test_pages_may_run_only_stooks_scripts_and_documents_are_sandboxed(client):
    page = client.get("/").headers
    scripts = next(p for p in page["Content-Security-Policy"].split(";") if "script-src" in p)
    assert "unsafe" not in scripts
    assert (page["X-Frame-Options"], page["Cache-Control"]) == ("DENY", "no-store")
    assert "sandbox" in client.get("/download/report/x").headers["Content-Security-Policy"]


@pytest.mark.parametrize(
    ("host", "url", "people", "status"),
    [
        ("localhost", "", 0, 200),
        ("0.0.0.0", "", 0, 401),
        ("127.0.0.1", "https://stook.example", 0, 401),
        ("127.0.0.1", "", 1, 401),
    ],
)
def test_only_a_loopback_server_with_no_accounts_or_proxy_is_open(
    workspace, monkeypatch, host, url, people, status
):
    def look(flask_app, listening):
        listening.close()
        sys.exit(flask_app.test_client().get("/_dash-layout").status_code)

    monkeypatch.setattr(app, "add_demo", lambda _: None)
    monkeypatch.setattr(listener, "listen", lambda *_: socket.socket())  # so nothing is opened
    monkeypatch.setattr(listener, "create_server", look)
    monkeypatch.setenv("STOOK_URL", url)
    if people:
        workspace.people.add("admin", PASSWORD)
    with pytest.raises(SystemExit, match=str(status)):
        app.serve(host, 0, workspace.root, browser=False)


def test_a_port_in_use_is_named():
    with listener.listen("127.0.0.1", 0) as taken:
        port = taken.getsockname()[1]
        with pytest.raises(StookError, match=f"can't listen on 127.0.0.1, port {port}"):
            listener.listen("127.0.0.1", port)


def test_importing_the_app_leaves_the_disk_alone(tmp_path, monkeypatch):
    monkeypatch.setenv("STOOK_WORKSPACE", str(tmp_path / "workspace"))
    subprocess.run([sys.executable, "-P", "-c", "import stook.app"], check=True)
    assert not list(tmp_path.iterdir())


def test_python_app_py_takes_large_uploads_but_refuses_others_before_their_body(launch, workspace):
    (workspace.root / "demo-added").touch()
    server = launch([ROOT / "app.py", "--port", 0, "--no-browser"], STOOK_WORKSPACE=workspace.root)
    data = bytes(range(256)) * 40_000
    assert Visitor(server.url).ask("PUT", "upload/batch0001/blé 1", data=data).status_code == 204
    assert (workspace.uploads.folder("batch0001") / "blé 1").read_bytes() == data

    for path, host in (("upload/batch0001/x", "other.example"), ("studies", "localhost")):
        with socket.create_connection(("127.0.0.1", urlsplit(server.url).port), 60) as wire:
            head = f"PUT /{path} HTTP/1.1\r\nHost: {host}\r\nContent-Length: {10**8}\r\n\r\n"
            wire.sendall(head.encode())
            assert b" 400 " in wire.recv(99)
