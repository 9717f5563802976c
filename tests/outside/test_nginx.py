"""A team's server behind a real nginx with TLS, configured as docs/server.md says."""

import re
import shutil
import socket
import subprocess

import pytest
from serving import PASSWORD, ROOT, Visitor, gunicorn, until

AROUND = """
daemon off;
master_process off;
pid nginx.pid;
events {}
http {
    access_log off;
    client_body_temp_path temp; proxy_temp_path temp;
    fastcgi_temp_path temp; uwsgi_temp_path temp; scgi_temp_path temp;
    server {
        listen 127.0.0.1:PORT ssl;
        ssl_certificate certificate.pem;
        ssl_certificate_key key.pem;
        LOCATION
    }
}
"""
SELF_SIGNED = (
    "openssl req -x509 -newkey rsa:2048 -nodes -keyout key.pem -out certificate.pem"
    " -subj /CN=127.0.0.1 -addext subjectAltName=IP:127.0.0.1"
)


@pytest.fixture
def site(launch, tmp_path):
    """The public URL, and the token that creates the administrator."""
    if not (nginx := shutil.which("nginx") or shutil.which("/usr/sbin/nginx")):
        pytest.skip("no nginx")
    subprocess.run(SELF_SIGNED.split(), cwd=tmp_path, check=True, capture_output=True)
    # While this socket is bound, the system gives its port to no other test.
    with socket.socket() as reserved:
        reserved.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        reserved.bind(("127.0.0.1", 0))
        port = reserved.getsockname()[1]
        url = f"https://127.0.0.1:{port}/stook"
        server = launch(gunicorn(workers=1), STOOK_WORKSPACE=tmp_path / "new", STOOK_URL=url)
        manual = (ROOT / "docs" / "server.md").read_text("utf-8")
        location = re.search(r"```nginx\n(.*?)```", manual, re.DOTALL)[1]
        location = location.replace("http://127.0.0.1:8050", server.url)
        configuration = AROUND.replace("PORT", str(port)).replace("LOCATION", location)
        (tmp_path / "nginx.conf").write_text(configuration)
        proxy = subprocess.Popen([nginx, "-p", tmp_path, "-c", "nginx.conf", "-e", "stderr"])

        try:
            until(lambda: proxy.poll() is not None or (tmp_path / "nginx.pid").exists())
            assert proxy.poll() is None
            yield url, server.logged(r"token: (\w+)")
        finally:
            proxy.kill()
            proxy.wait()


def test_signing_in_uploading_and_downloading_over_tls(site, new_tab, tmp_path):
    url, token = site
    stranger = Visitor(url)
    stranger.http.verify = str(tmp_path / "certificate.pem")
    refusal = stranger.ask("GET", "studies", headers={"Accept": "text/html"})
    assert refusal.headers["Location"].startswith("/stook/login")
    assert "max-age" in refusal.headers["Strict-Transport-Security"]

    tab = new_tab(ignore_https_errors=True)
    tab.page.goto(f"{url}/studies")
    fields = {"Token": token, "Name": "admin", "New password": PASSWORD, "The same again": PASSWORD}
    for label, text in fields.items():
        tab.page.get_by_label(label, exact=True).fill(text)
    with tab.page.expect_response(re.compile("/plotly/")) as script:
        tab.page.get_by_role("button", name="Create the administrator").click()
    assert script.value.headers["content-encoding"] == "br"
    cookies = tab.page.context.cookies()
    assert {(cookie["secure"], cookie["path"].rstrip("/")) for cookie in cookies} == {
        (True, "/stook")
    }

    rows = [f"{m},Field,{i},{y}" for m, y in (("One", 4), ("Two", 5)) for i in range(40_000)]
    (runs := tmp_path / "runs.csv").write_text("\n".join(["model,case,member,yield (t/ha)", *rows]))
    assert runs.stat().st_size > 2**20  # which nginx refuses by default
    tab.open(f"{url}/studies").upload(runs)
    tab.click("Save study")
    tab.click("Open the study")
    tab.click("Similarity")
    assert tab.page.url.startswith(f"{url}/similarity")
    assert "One,Two," in tab.download("CSV", "heatmap").decode()
