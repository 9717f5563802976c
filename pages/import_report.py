"""What the import screen says of a trial import: why it failed, or what it would save."""

import re
from dataclasses import replace

import pandas as pd
from dash import html

from ..components.coverage import MOST_CASES, by_variable, coverage_map
from ..components.panels import Card, Chart, Findings, Heading, Notice, Table
from ..components.selection import link
from ..components.sentences import counted, listed
from ..components.view import View
from ..components.widgets import link_button
from ..core.block import OBSERVED
from ..core.importing import Report, preview
from ..core.importing.paths import bare
from ..core.importing.preview import Upload
from ..core.importing.report import shortened
from . import import_form as form

QUESTIONS = {
    "dates": {"day-first": "Day first", "month-first": "Month first"},
    "decimal": {"point": "Decimal point", "comma": "Decimal comma"},
}
# Messages name the options of commands; here there are controls for them.
_IN_PAGE_TERMS = {
    r" Set the (date order|decimal mark): .*": "",
    r": --unit .*": " under Names and units.",
    r', as in --names "(.*)"\.': r" under Names in its path, as in \1.",
    r", or use --replace": "",
}
_MOST_LINES = 30
_ALL = "*"


def show_problem(view: View, report: Report) -> None:
    text, answers = report.problem, []
    for key, options in QUESTIONS.items():
        if f"--{key} " in text:
            answers = [link_button(label, link(**{key: value})) for value, label in options.items()]
    for pattern, words in _IN_PAGE_TERMS.items():
        text = re.sub(pattern, words, text)
    title = "Which is it?" if answers else "These files can't be imported yet"
    view.add(Notice(title, text, "warning" if answers else "error", "problem"))
    if report.culprit and not answers:
        answers = [form.button("Leave this file out", "skip")]
    view.controls["problem"].append(html.Div(answers, className="import-row"))


def show_summary(view: View, report: Report, upload: Upload, target: str | None) -> None:
    coverage = report.coverage
    observed = coverage["model"] == OBSERVED
    simulated, seen = coverage[~observed], int(coverage["members"][observed].sum())
    models = [name for name in report.names["model"] if name in set(simulated["model"])]
    sentence = (
        f"{counted(len(models), 'model')} ({listed(models)}), "
        f"{counted(simulated['case'].nunique(), 'case')} and "
        f"{counted(simulated['variable'].nunique(), 'variable')}. "
    ) + (
        f"{report.matched:,} of {counted(seen, 'observation')} match a simulation."
        if seen
        else "No observations."
    )
    first = next(path for zone in preview.ZONES for path in upload.dropped(zone))
    name = [] if target else [form.box("name", "Name of the study", bare(first.name)[:200], w=320)]
    saving = form.button(f"Save to {target}" if target else "Save study", "save", "primary")
    content = html.Div([html.P(sentence), html.Div([*name, saving], className="import-row")])
    view.add(Card("summary", "Ready to save", content))

    if report.unmatched:
        view.add(
            Card(
                "unmatched",
                "Observations that match no simulation",
                _unmatched(report),
                "They are saved, but not compared.",
            )
        )
    if report.failed:
        help = "Runs that the model reported as failed, or that have rows but no values."
        runs = pd.DataFrame({"Run": report.failed})
        view.add(Table("failed", "Failed runs", help, runs, caption="The other runs are used."))
    for id, title, lines in (
        ("skipped", "Files left out", report.skipped),
        ("notes", "Notes", report.notes),
    ):
        if lines:
            view.add(Findings(shortened(lines, _MOST_LINES), title, id))

    variables = by_variable(coverage, report.units)
    options = {_ALL: "All"} | {name: name for name in variables["variable"]}
    wide = simulated["case"].nunique() > 16
    chosen = view.select("covering", "Variable", options, where="coverage")
    view.add(
        Chart(
            "coverage",
            "Coverage",
            "For all variables, how many each model has in each case. For one variable, how many "
            "members it has, or how many observations there are. A blank is a gap. The chart "
            f"shows up to {MOST_CASES} cases; the CSV has all.",
            coverage_map(coverage, None if chosen == _ALL else chosen),
            lambda: coverage,
            wide=wide,
        ),
        Table(
            "variables",
            "Variables",
            "Known variables have their common name and unit. Click one to see its coverage.",
            variables,
            {name: Heading(name.capitalize()) for name in variables},
            links=[link(covering=name) for name in variables["variable"]],
            wide=wide,
        ),
    )


def _unmatched(report: Report) -> html.Ul:
    items = [
        html.Li(
            [
                str(replace(name, nearest=())),
                *(
                    form.button(f"Same as {near}", f"same {at} {n}")
                    for n, near in enumerate(name.nearest)
                ),
            ]
        )
        for at, name in enumerate(report.unmatched[:_MOST_LINES])
    ]
    more = len(report.unmatched) - _MOST_LINES
    items += [html.Li(f"... and {more:,} more.")] * (more > 0)
    return html.Ul(items, className="import-unmatched", tabIndex=0)
