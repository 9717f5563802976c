import io
from concurrent.futures import ThreadPoolExecutor

import pytest
from serving import PASSWORD, Visitor

from stook.app import create_app
from stook.core.model.errors import StookError

NEW = "a different password"


@pytest.fixture
def url(serve_team, workspace):
    return serve_team(workspace).url


def is_in(visitor):
    return visitor.ask("GET", "_dash-layout").status_code == 200


def attempt(url, name, password):
    return Visitor(url).submit("login", name=name, password=password)


def test_the_token_makes_one_administrator_once(url, workspace):
    fields = {"name": "admin", "new": PASSWORD, "again": PASSWORD}
    token, first = workspace.people.roster().setup_token, Visitor(url)
    for wrong in ({"token": ""}, {"token": "é"}, {"again": NEW}, {"new": "x", "again": "x"}):
        assert first.submit("login", **fields | {"token": token} | wrong).status_code == 400
    assert first.submit("login", token=token, **fields).status_code == 303
    assert is_in(first)
    with pytest.raises(StookError, match="not the token"):
        workspace.people.add_first(token, "second", PASSWORD)
    assert [(p.name, p.admin) for p in workspace.people.roster().people] == [("admin", True)]
    assert PASSWORD not in (workspace.people.root / "people.json").read_text()


def test_the_command_makes_an_administrator_or_gives_one_a_new_password(
    stook, workspace, url, monkeypatch
):
    for password in (PASSWORD, NEW):
        monkeypatch.setattr("sys.stdin", io.StringIO(f"{password}\n"))
        assert stook("admin", "Chef  d'équipe", "--workspace", workspace.root).status == 0
    assert attempt(url, "Chef d'équipe", PASSWORD).status_code == 400
    assert is_in(Visitor(url).sign_in(" CHEF d'e\u0301quipe", NEW))


def test_guesses_are_limited_across_processes_even_if_sent_at_once(team, workspace, serve_team):
    urls = [serve_team(workspace).url for _ in range(2)]
    with ThreadPoolExecutor(8) as pool:
        answers = list(pool.map(lambda url: attempt(url, "owner", "a guess"), urls * 4))
    assert sorted(answer.status_code for answer in answers) == [400] * 5 + [429] * 3
    assert attempt(urls[0], "Owner", PASSWORD).status_code == 429
    assert attempt(urls[0], "other", PASSWORD).status_code == 303


def test_signing_out_a_new_password_and_removal_each_end_every_session(team, url):
    owner, elsewhere = (Visitor(url).sign_in("owner") for _ in range(2))
    assert owner.submit("password", password="wrong", new=NEW, again=NEW).status_code == 400
    assert owner.submit("password", password=PASSWORD, new=NEW, again=NEW).status_code == 303
    assert (is_in(owner), is_in(elsewhere)) == (True, False)

    owner.ask("GET", "")
    elsewhere.http.cookies = owner.http.cookies.copy()
    assert is_in(elsewhere)
    owner.ask("POST", "logout")
    assert (is_in(owner), is_in(elsewhere)) == (False, False)

    assert is_in(owner.sign_in("owner", NEW))
    team["admin"].people.remove(team["owner"].user)
    team["admin"].people.add("owner", NEW)
    assert not is_in(owner)


def test_what_has_no_owner_or_a_removed_one_passes_to_the_administrators(
    team, workspace, url, make_study
):
    for name, own in (("Unowned", workspace), ("Bequeathed", team["owner"])):
        with own.studies.adding(name) as draft:
            make_study({"yield": {"a": {"A": [1]}}}, folder=draft.folder)
    admin, other = (Visitor(url).sign_in(name) for name in ("admin", "other"))

    def seen(visitor):
        return [name for name in ("Unowned", "Bequeathed") if name in visitor.view("studies").text]

    assert seen(admin) == ["Unowned"]
    team["admin"].people.remove(team["owner"].user)
    assert (seen(admin), seen(other)) == (["Unowned", "Bequeathed"], [])
    with pytest.raises(StookError, match="last administrator"):
        team["admin"].people.remove(team["admin"].user)


def test_a_change_needs_this_sessions_own_token(team, url):
    owner, other = (Visitor(url).sign_in(name) for name in ("owner", "other"))
    for token in ("", other.http.cookies["_csrf_token"]):
        for target in ("PUT upload/batch0001/x", "POST _dash-update-component", "POST logout"):
            answer = owner.ask(*target.split(), json={}, headers={"X-CSRFToken": token})
            assert (answer.status_code, "CSRF" in answer.text) == (400, True)
    forger = Visitor(url)
    answer = forger.ask("POST", "login", data={"name": "owner", "password": PASSWORD})
    assert (answer.status_code, "out of date" in answer.text, is_in(forger)) == (400, True, False)
    assert owner.ask("PUT", "upload/batch0001/x", data=b"").status_code == 204


def test_only_an_upload_may_be_large_whatever_type_it_claims(team, url):
    owner, data = Visitor(url).sign_in("owner"), b"a=b&" * 2**21
    form = {"Content-Type": "application/x-www-form-urlencoded"}
    assert owner.ask("PUT", "upload/batch0001/x", data=data, headers=form).status_code == 204
    assert (team["owner"].uploads.folder("batch0001") / "x").read_bytes() == data
    assert owner.ask("POST", "_dash-update-component", data=data).status_code == 413


def test_login_leads_back_to_the_page_and_never_to_another_site(team, url):
    owner = Visitor(url)
    login = owner.ask("GET", "fit?case=A%26B", headers={"Accept": "text/html"}).headers["Location"]
    back = owner.submit(login, name="owner", password=PASSWORD)
    assert back.headers["Location"] == "/fit?case=A%26B"
    for target in ("//other.example", "/\\other.example", "/\t/other.example", "https://x.example"):
        place = owner.ask("GET", "login", params={"next": target}).headers["Location"]
        assert place in ("/", "/https://x.example")


@pytest.mark.parametrize("passed_on", ["", "/lab/stook"])
def test_behind_tls_cookies_are_secure_and_keep_to_the_prefix(team, workspace, passed_on):
    client = create_app(workspace, team=True, url="https://x.example/lab/stook/").test_client()
    assert client.get("/health").json == {"status": "ok"}
    moved = client.get(f"{passed_on}/fit", headers={"Accept": "text/html"})
    assert moved.location == "/lab/stook/login?next=/fit"
    page = client.get(f"{passed_on}/login")
    cookies = {text.partition("=")[0]: text for text in page.headers.getlist("Set-Cookie")}
    assert "HttpOnly" in cookies["stook_session"]
    for attribute in ("Secure", "SameSite=Lax", "Path=/lab/stook"):
        assert [attribute in text.split("; ") for text in cookies.values()] == [True, True]
    assert "max-age" in page.headers["Strict-Transport-Security"]


def test_a_new_password_lifts_a_lock_out(team, url):
    assert [attempt(url, "owner", "a guess").status_code for _ in range(6)][-1] == 429
    team["admin"].people.set_password(team["owner"].user, NEW)
    assert attempt(url, "owner", NEW).status_code == 303


def test_the_first_form_sent_twice_signs_the_administrator_in(url, workspace):
    token = workspace.people.roster().setup_token
    fields = {"token": token, "name": "admin", "new": PASSWORD, "again": PASSWORD}
    assert [Visitor(url).submit("login", **fields).status_code for _ in range(2)] == [303, 303]


@pytest.mark.parametrize("content", ["", '{"people": [{"na', "{}", "[]", '{"people": []}', "null"])
def test_damaged_accounts_are_named_and_never_open_a_server_without_login(
    team, workspace, url, stook, monkeypatch, content
):
    owner = Visitor(url).sign_in("owner")
    (workspace.people.root / "people.json").write_text(content)
    for answer in (
        owner.view("studies"),
        *(Visitor(url).ask("GET", p) for p in ("login", "health")),
    ):
        assert (answer.ok, "people.json is damaged" in answer.text) == (False, True)
    monkeypatch.setattr("sys.stdin", io.StringIO(NEW))
    monkeypatch.setattr("gc.disable", lambda: None)
    for command in (["admin", "new"], ["serve", "--port", 0, "--no-browser"]):
        result = stook(*command, "--workspace", workspace.root)
        assert (result.status, "people.json is damaged" in result.err) == (2, True)
    assert (workspace.people.root / "people.json").read_text() == content
