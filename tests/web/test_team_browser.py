import socket

from browsing import Tab
from filelock import FileLock
from serving import PASSWORD, gunicorn

from stook.core.workspace.export import restore_upload

NAME = "<img src=x onerror=alert(1)> =1+1"
RUNS = "model,case,yield (t/ha)\n<b>One</b>,Field,4\nTwo,Field,5\n"


def fill_in(tab, button, fields):
    for label, text in fields.items():
        tab.page.get_by_label(label, exact=True).fill(text)
    tab.page.get_by_role("button", name=button, exact=True).click()


def test_from_first_start_to_a_shared_study_under_a_path_prefix(launch, new_tab, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    url = f"http://127.0.0.1:{port}/lab/stook"
    server = launch(gunicorn(port, workers=3), STOOK_WORKSPACE=tmp_path / "new", STOOK_URL=url)
    token = server.logged(r"token: (\w+)")
    admin, colleague = new_tab(), new_tab()

    admin.page.goto(url)
    fields = {"Token": token, "Name": "admin", "New password": PASSWORD, "The same again": PASSWORD}
    fill_in(admin, "Create the administrator", fields)
    assert "CERES" in admin.settle().panel("findings").inner_text()
    admin.click("People")
    fill_in(admin, "Add person", {"Name": NAME, "First password": "short"})
    admin.page.get_by_text("A password has 10 to").wait_for()
    fill_in(admin, "Add person", {"First password": PASSWORD})
    admin.panel("people").get_by_text(NAME).wait_for()

    colleague.page.goto(f"{url}/studies")
    fill_in(colleague, "Sign in", {"Name": NAME, "Password": PASSWORD})
    (tmp_path / "runs.csv").write_text(RUNS)
    colleague.settle().upload(tmp_path / "runs.csv")
    fill_in(colleague, "Save study", {"Name of the study": NAME})
    colleague.click("Open the study")
    link, card = colleague.page.url, f"study-{colleague.selection['study']}"
    assert "There is no such study" in admin.open(link).panel("notice").inner_text()

    colleague.click("Studies")
    colleague.click("Share with team", card)
    colleague.panel(card).get_by_text("Make private").wait_for()
    assert "<b>One</b> and Two" in admin.open(link).panel("findings").inner_text()
    admin.click("Studies")
    assert admin.panel(card).locator("h2").inner_text() == NAME
    assert f"shared by {NAME}" in admin.panel(card).inner_text()
    assert admin.panel(card).locator(".button").all_inner_texts() == ["Open", "Export"]

    (tmp_path / "copy.stook").write_bytes(admin.download("Export", card))
    admin.upload(tmp_path / "copy.stook")
    admin.click("Restore")
    admin.page.get_by_text(f'"{NAME}" is saved').wait_for()

    admin.page.get_by_text("Sign out").click()
    admin.page.get_by_role("heading", name="Sign in").wait_for()
    admin.page.goto(link)
    assert admin.page.url.startswith(f"{url}/login")


def test_a_page_says_when_the_server_is_gone_and_asks_for_login_when_the_session_is(
    team, workspace, serve_team, tab
):
    url = serve_team(workspace).url
    tab.page.goto(f"{url}/studies")
    fill_in(tab, "Sign in", {"Name": "owner", "Password": PASSWORD})
    tab.settle().page.context.set_offline(True)
    tab.page.get_by_text("People").click()
    tab.page.get_by_text("The server doesn't answer").wait_for()
    tab.page.context.set_offline(False)
    assert "other" in tab.settle().panel("people").inner_text()
    assert tab.page.locator(".toast").count() == 0

    team["admin"].people.set_password(team["owner"].user, PASSWORD)
    tab.page.get_by_text("Studies", exact=True).click()
    tab.page.wait_for_url(f"{url}/login?next=/studies")
    tab.problems.clear()  # the browser logs each request that failed


def test_signing_in_for_a_download_or_in_a_second_tab_just_works(
    team, workspace, serve_team, make_study, tab
):
    with team["owner"].studies.adding("Mine") as draft:
        make_study({"yield": {"a": {"A": [1], "B": [2]}}}, folder=draft.folder)
    url, second = serve_team(workspace).url, Tab(tab.page.context.new_page())
    second.page.goto(f"{url}/jobs")
    tab.page.goto(f"{url}/export/{draft.id}")
    with tab.page.expect_download() as download:
        fill_in(tab, "Sign in", {"Name": "owner", "Password": PASSWORD})
    assert download.value.suggested_filename == "Mine.stook"
    assert tab.page.get_by_role("heading").inner_text() == "You are signed in"
    fill_in(second, "Sign in", {"Name": "owner", "Password": PASSWORD})
    assert "Nothing is running" in second.settle().panel("own").inner_text()


def test_a_double_click_acts_once_and_a_new_password_is_confirmed(workspace, serve_team, tab):
    page, new = tab.page, "a different password"

    def double_click(button, fields):
        for label, text in fields.items():
            page.get_by_label(label, exact=True).fill(text)
        page.get_by_role("button", name=button, exact=True).dblclick(delay=20)

    page.goto(f"{serve_team(workspace).url}/people")
    token = workspace.people.roster().setup_token
    fields = {"Token": token, "Name": "admin", "New password": PASSWORD, "The same again": PASSWORD}
    double_click("Create the administrator", fields)
    tab.panel("add").wait_for()
    double_click("Add person", {"Name": "second", "First password": PASSWORD})
    tab.panel("people").get_by_text("second").wait_for()
    assert "second can sign in now" in tab.settle().panel("add").inner_text()
    page.get_by_text("Change password").click()
    fields = {"Current password": PASSWORD, "New password": new, "The same again": new}
    double_click("Change password", fields)
    page.get_by_role("heading", name="Your password is changed").wait_for()


def test_an_administrator_cancels_somebodys_job_from_the_list(
    team, workspace, serve_team, tab, monkeypatch
):
    monkeypatch.setenv("STOOK_JOBS", "1")
    tab.page.goto(f"{serve_team(workspace).url}/jobs")
    fill_in(tab, "Sign in", {"Name": "admin", "Password": PASSWORD})
    with FileLock(workspace.jobs.root / "slot-0"):
        job = team["owner"].submit(restore_upload, team["owner"], "batch0001", title="Private")
        tab.page.get_by_role("button", name="Cancel: owner: Saving").click()
        tab.panel("others").get_by_text("Nothing is running").wait_for()
    assert team["owner"].jobs.get(job.id).message == "An administrator cancelled it."
