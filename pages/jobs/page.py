"""Jobs: the work that is running or waiting. Administrators see everybody's."""

import time
from collections.abc import Mapping

from dash import html

from stook.components.ui.cards import job_button
from stook.components.ui.elements import Card
from stook.components.ui.view import Page, View
from stook.core.workspace.jobs.job import Job


def show(view: View) -> None:
    jobs = view.workspace.jobs
    own, others = jobs.watch(), jobs.of_others()
    view.live = True
    caption = "A computation is dropped when nobody waits for it. A save always runs to its end."
    view.add(Card("own", "Your jobs", _list([_own_row(job) for job in own]), caption))
    if jobs.oversees and view.workspace.user is not None:
        names = {person.id: person.name for person in view.workspace.people.roster().people}
        rows = [_others_row(job, names) for job in others]
        view.add(Card("others", "Other people's jobs", _list(rows), "Administrators see these."))


def _list(rows: list[html.Li]) -> html.Ul:
    return html.Ul(rows or [html.Li(html.Span("Nothing is running."))], className="people")


def _own_row(job: Job) -> html.Li:
    return _row(job, job.title, job.message, "cancel")


def _others_row(job: Job, names: Mapping[str, str]) -> html.Li:
    """A save's title, and any job's progress, may name what is private."""
    title = job.title if job.disposable else "Saving"
    who = names.get(job.owner or "", "A removed person")
    return _row(job, f"{who}: {title}", "Waiting" if job.waiting else "Running", "stop")


def _row(job: Job, title: str, state: str, action: str) -> html.Li:
    minutes = int((time.time() - job.asked) // 60)
    parts = [state, f"{job.share:.0%}" * bool(job.share), f"for {minutes} min" * bool(minutes)]
    button = job_button(job, action, "list", title)
    return html.Li(
        [html.Strong(title), html.Span(", ".join(filter(None, parts))), html.Div(button)]
    )


PAGE = Page("jobs", "Jobs", show)
