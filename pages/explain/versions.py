"""What the later versions of models changed."""

import pandas as pd

from stook.components.figures.explain import rows
from stook.components.figures.theme import ACCENT, MUTED
from stook.components.text.explain import methods
from stook.components.text.explain.models import about_versions
from stook.components.text.sentences import with_unit
from stook.components.ui.elements import Chart, Heading, Table
from stook.components.ui.widgets import link_button
from stook.core.explain.statistics.estimates import CHANCE
from stook.core.explain.versions import version_pairs, versions
from stook.pages.shared.study_header import Scope

from .groups import link_to
from .question import Answer, Asked, Lack, Question, p_heading

_MEASURES = {"rmse": "RMSE", "spread": "standard deviation of the members"}


def _lacks(scope: Scope) -> Lack | None:
    if version_pairs(scope.study.design, scope.models):
        return None
    return Lack(
        'No model has two versions. Name them alike, as in "CERES prior" and "CERES posterior", '
        "and add a table of the models with a column version."
    )


def _answer(asked: Asked) -> Answer:
    found = asked.result(versions)
    pairs, shown = found.pairs, [name for name in _MEASURES if name in found.overall.index]
    links = [link_to([after], [before]) for before, after in pairs[["before", "after"]].to_numpy()]
    asked.view.add(*(_chart(asked, pairs, name, links, len(shown) == 1) for name in shown))
    asked.view.add(_table(asked, pairs, links))
    where = link_to(list(pairs["after"]), list(pairs["before"].unique()))
    asked.view.controls["toolbar"].append(link_button("Where the versions part", where))
    said = about_versions(found, asked.subject)
    return Answer(
        said[:3], [methods.VERSIONS, *methods.of_intervals(asked.subject, found.overall)], said[3:]
    )


def _chart(asked: Asked, pairs: pd.DataFrame, name: str, links: list[str], wide: bool) -> Chart:
    table = pairs.assign(link=links).dropna(subset=f"{name}_before")
    table = table.sort_values(f"{name}_before", ascending=False)
    before, after = (table[f"{name}_{side}"].to_numpy() for side in ("before", "after"))
    values = {"first version": (before, MUTED), "later version": (after, ACCENT)}
    title = with_unit(_MEASURES[name], asked.subject.step)
    return Chart(
        f"version-{name}",
        "Error, before and after" if name == "rmse" else "Spread, before and after",
        "Each row joins a model's first version to a later one. Click a row to see in which "
        "cases the two part.",
        rows.pairs(
            list(table["after"]), values, title, (after - before, "change"), list(table["link"])
        ),
        lambda: pairs,
        "On what both versions have.",
        wide=wide,
    )


def _table(asked: Asked, pairs: pd.DataFrame, links: list[str]) -> Table:
    labels = {"after": "Version", "before": "First version"}
    labels |= {"shift": with_unit(f"Mean shift in {asked.subject.name}", asked.subject.step)}
    labels |= {"rmse_before": "RMSE before", "rmse_after": "After", "rmse_change": "Change"}
    labels |= {"rmse_change_low": "Low", "rmse_change_high": "High"}
    headings = {name: Heading(label) for name, label in labels.items() if name in pairs}
    if "p_adjusted" in pairs:
        tints = [
            "" if not p < CHANCE else "good" if change < 0 else "bad"
            for p, change in pairs[["p_adjusted", "rmse_change"]].to_numpy()
        ]
        headings["p_adjusted"] = p_heading("all the rows", tints)
    return Table(
        "versions",
        "Each pair",
        "The shift is the later version's value less the first's. Low and high are the ends of a "
        "95% interval for the change in RMSE. Click a row to see in which cases the two part.",
        pairs,
        headings,
        links,
    )


QUESTION = Question("Versions", "what the versions changed", _lacks, _answer)
