"""The Similarity page's charts."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ..components import multiples, sentences, similarity_methods
from ..components.distributions import about_marks, drawn_values, ridges
from ..components.matrices import distance_map, intervals, rows_height
from ..components.panels import Chart
from ..components.radar import about_tint, radar
from ..components.selection import link
from ..components.theme import placeholder
from ..components.view import View
from ..core.block import OBSERVED, time_labels
from ..core.covariates import with_wetness
from ..core.energy.arrangement import case_trees, plane, pooled_support, tree, usual_order
from ..core.energy.comparison import by_variable, each_variable, telling_cell
from ..core.energy.coverage import coverages, without_sparse
from ..core.energy.distances import Comparison, Distances, Question
from ..core.energy.intervals import FEWEST_CASES
from ..core.energy.summary import Summary
from . import distances as cards
from .scope import Scope

_MOST_AXES, _MULTIPLES_A_PAGE, MOST_VARIABLES = 120, 48, 12
_ALL_CASES = "All cases"


@dataclass(frozen=True)
class Shown:
    """What all the cards of one selection share."""

    view: View
    scope: Scope
    question: Question
    fair: bool
    comparison: Comparison
    distances: Distances
    summary: Callable[[str], Summary]
    """Of a case."""
    centre: str
    when: str
    """The time that is compared, in words."""
    tested: Sequence[str] = ()
    """Sentences on whether the chosen pair can be told apart."""

    @property
    def case(self) -> str | None:
        return None if self.scope.pooled else self.scope.case

    @property
    def centre_name(self) -> str:
        return "the observations" if self.centre == OBSERVED else self.centre

    @property
    def unit(self) -> str:
        """Several variables are scaled, and so have none."""
        return self.scope.variable.unit if len(self.question.variables) == 1 else ""

    @property
    def what(self) -> str:
        variables = self.question.variables
        jointly = " jointly" * (len(variables) > 1)
        return f"{sentences.listed(variables, MOST_VARIABLES + 1)}{jointly}, {self.when}"

    @property
    def subject(self) -> cards.Subject:
        variables, asked = self.question.variables, len(self.scope.cases)
        cells = sentences.about_cells(self.comparison, variables, self.case, asked)
        about = {
            "variable": " + ".join(variables),
            "unit": self.unit if len(variables) == 1 else "scaled",
            "case": self.case or _ALL_CASES,
            "when": self.when,
        }
        return cards.Subject(self.unit, f"{self.what}. {cells}.", about)


def radar_card(shown: Shown) -> None:
    view, scope, comparison = shown.view, shown.scope, shown.comparison
    variables, tint = scope.study.leading_variables()[:MOST_VARIABLES], None
    default = "variables" if len(comparison.cases) < 3 <= len(variables) else "cases"
    options = {"cases": "Cases", "variables": "Variables"}
    if (
        len(variables) > 1
        and view.toggle("axes", "Axes", options, default, where="radar") == "variables"
    ):
        table, caption = _variable_axes(shown, variables)
        links, chosen = [link(variable=name, day=None) for name in table.index], scope.variable.name
        about = {"variable": "All variables", "unit": "scaled", "case": shown.case or _ALL_CASES}
    else:
        values = comparison.from_centre(shown.centre, shown.fair)
        table = pd.DataFrame(values, pd.Index(comparison.cases, name="case"), comparison.names)
        table, about = table.dropna(how="all"), {**shown.subject.about, "case": _ALL_CASES}
        chosen, caption = shown.case or "", f"{shown.what}; {cards.distance_title(shown.unit)}."
        covariates = with_wetness(scope.study.cases)
        if not covariates.empty:
            choices = {name: name for name in covariates} | {"-": "Nothing"}
            tint = covariates.get(view.select("tint", "Tint", choices, where="radar", width=160))
    table = table.drop(columns=shown.centre).dropna(axis=1, how="all")
    drawn = table
    if table.index.name == "case":
        step = -(-len(table) // _MOST_AXES)
        drawn = table[(np.arange(len(table)) % step == 0) | (table.index == chosen)]
        links = [link(case=case) for case in drawn.index]
        caption += f" One case in {step} is drawn; the download has all." * (step > 1)
    height = min(rows_height(len(comparison.names)), 560) if len(comparison.names) > 20 else 440
    nothing = placeholder(cards.NOTHING, height)
    view.add(
        Chart(
            "radar",
            f"Distance from {shown.centre_name}",
            "The nearer a point is to the centre, the more that model is like the one at the "
            f"centre. {about_tint(tint)}Click an axis to see it in all the charts.",
            nothing if drawn.empty else radar(drawn, links, scope.palette, tint, chosen, height),
            lambda: _radar_numbers(shown, table, tint),
            caption,
            about=about,
        )
    )


def _variable_axes(shown: Shown, variables: list[str]) -> tuple[pd.DataFrame, str]:
    """The distances from the centre for each variable, and a caption."""
    study, result = shown.scope.study, shown.view.workspace.result
    question = replace(shown.question, variables=tuple(variables), models=shown.scope.models)
    singles = each_variable(study, question)
    if shown.view.values.get("sparse") != "in":
        covered = result(coverages, study, question, shown.case)
        singles = [without_sparse(q, [c]) for q, c in zip(singles, covered, strict=True)]
    table = result(by_variable, study, tuple(singles), shown.case, shown.centre, shown.fair)
    caption = (
        f"{shown.case or _ALL_CASES}. Each variable is scaled by its spread among all members."
    )
    drawn = [single for single in singles if single.variables[0] in table.index]
    if pooled := [single.variables[0] for single in drawn if single.when == "season"]:
        caption += f" Days are pooled for {sentences.listed(pooled, MOST_VARIABLES)}."
    if dated := [single.variables[0] for single in drawn if isinstance(single.when, int)]:
        caption += f" It is day {question.when} for {sentences.listed(dated, MOST_VARIABLES)}."
    return table, caption


def _radar_numbers(shown: Shown, table: pd.DataFrame, tint: pd.Series | None) -> pd.DataFrame:
    """A row a point, with all that it takes to tell one download from another."""
    points = table.rename_axis(columns="model").stack().dropna().reset_index(name="distance")
    if table.index.name == "case":
        points = points.assign(variable=shown.what, unit=cards.root_unit(shown.unit))
    else:
        points = points.assign(case=shown.case or _ALL_CASES, unit="scaled by its spread")
    columns = ["variable", "case", "centre", "model", "distance", "unit"]
    points = points.assign(centre=shown.centre)[columns]
    return points if tint is None else points.join(tint.rename(f"tint: {tint.name}"), on="case")


def distributions_card(shown: Shown) -> None:
    scope, question, variable = shown.scope, shown.question, shown.scope.variable
    case = scope.case if scope.case in shown.comparison.cases else shown.comparison.cases[0]
    cell = telling_cell(shown.summary(case), question, variable.clock)
    names = [name for name in (*scope.models, OBSERVED) if cell.count[0, cell.names.index(name)]]
    (day,) = time_labels(cell.time, variable.clock)
    moment = f"day {day}" if variable.clock == "days" and day else day or "end of season"
    sought = day and not isinstance(question.when, int) and len(question.models) > 1
    caption = f"{variable.name}, {moment}{', when the models differ most' * bool(sought)}."
    shown.view.add(
        Chart(
            "distributions",
            f"Predictions in {case}",
            f"{about_marks(cell, names)} Click a model to centre on it.",
            ridges(cell, names, scope.palette, variable.label, 450),
            lambda: drawn_values(cell, names),
            caption + " Choose a case to see another." * scope.pooled,
            about={"case": case, "when": moment},
        )
    )


def matrix_cards(shown: Shown) -> None:
    view, distances, branches = shown.view, shown.distances, tree(shown.distances.distance)
    support = None
    if len(shown.comparison.used(shown.case)) >= FEWEST_CASES and len(distances.names) > 2:
        support = view.workspace.result(
            pooled_support, shown.scope.study, shown.question, shown.fair
        )
    view.add(
        cards.heatmap_card(distances, branches, cards.shows_components(view), shown.subject),
        cards.dendrogram_card(distances, branches, shown.scope.palette, shown.subject, support),
    )


def multiples_card(shown: Shown) -> None:
    view, comparison, cases = shown.view, shown.comparison, shown.comparison.cases
    if len(cases) < 2 or len(shown.distances.names) < 2:
        return
    kind = view.toggle(
        "small", "Show", {"heatmaps": "Heatmaps", "dendrograms": "Dendrograms"}, where="multiples"
    )
    starts = range(0, len(cases), _MULTIPLES_A_PAGE)
    pages = {str(i): f"{i + 1:,} to {min(i + _MULTIPLES_A_PAGE, len(cases)):,}" for i in starts}
    first = starts[cases.index(shown.case) // _MULTIPLES_A_PAGE] if shown.case else 0
    if len(pages) > 1:
        first = int(view.select("from", "Cases", pages, str(first), where="multiples"))
    page = cases[first : first + _MULTIPLES_A_PAGE]
    components = view.values.get("cells") == "components"
    distance, between = comparison.matrices(slice(first, first + len(page)), shown.fair)
    if kind == "heatmaps":
        order = usual_order(comparison)
        values = between if components else distance
        matrices = {
            case: matrix[np.ix_(order, order)] for case, matrix in zip(page, values, strict=True)
        }
        names = [comparison.names[i] for i in order]
        title = cards.cell_title(shown.unit, components)
        figure = multiples.heatmaps(
            matrices, names, float(np.nanmax(values)) or 1, shown.scope.palette, title
        )
    else:
        trees = case_trees(dict(zip(page, distance, strict=True)), comparison.names)
        figure = multiples.dendrograms(
            trees, comparison.names, shown.scope.palette, cards.distance_title(shown.unit)
        )

    def numbers() -> pd.DataFrame:
        if kind == "heatmaps":
            return comparison.pairs(shown.fair)
        joins = {case: cards.merges(names, each) for case, (names, each) in trees.items()}
        return pd.concat(joins, names=["case"]).reset_index("case")

    view.add(
        Chart(
            "multiples",
            "Every case, on one scale",
            "Dark heatmaps and tall trees are the cases in which the models disagree. The dots "
            "name the rows or leaves by the models' colours; a heatmap's columns are in the order "
            "of its rows. Click a case to see it in all the charts.",
            figure,
            lambda: shown.subject.with_unit(numbers()),
            f"{shown.what}.",
            wide=True,
            about={**shown.subject.about, "case": _ALL_CASES},
        )
    )


def map_card(shown: Shown) -> None:
    if len(shown.distances.names) < 2:
        return
    names, (points, stress) = shown.distances.names, plane(shown.distances.distance)
    subject, (x, y) = shown.subject, points.T
    quality = (
        "faithful" if stress < 0.1 else "rough" if stress < 0.2 else "poor, so trust the heatmap"
    )
    shown.view.add(
        Chart(
            "map",
            "Map of the models",
            "Points are placed so that the gaps between them match the distances as well as two "
            "dimensions allow; the directions mean nothing. Stress is what is left over, as a "
            "share of the distances. Names that would overlap are left out. Hover over a point for "
            "its name. Click a model to centre on it.",
            distance_map(names, points, shown.scope.palette, cards.distance_title(shown.unit)),
            lambda: subject.with_unit(pd.DataFrame({"model": names, "x": x, "y": y})),
            f"{subject.caption} Stress {stress:.2f}: {quality}.",
            about=subject.about,
        )
    )


def intervals_card(shown: Shown) -> None:
    distances, centre, subject = shown.distances, shown.centre, shown.subject
    row, used = distances.names.index(centre), shown.comparison.used(shown.case)
    cases = shown.comparison.cells[used, int(centre == OBSERVED)].astype(bool).sum()
    barred = not np.isnan(np.delete(distances.low[row], row)).all()
    members, scatter = barred and distances.members.max() > 1, barred and cases >= FEWEST_CASES
    sampled = sentences.listed(["members"] * bool(members) + ["cases"] * bool(scatter) or [""])
    bars = (
        f"A bar holds, with at least 95% confidence, the distance that endless such {sampled} "
        "would give; if it reaches 0, the two may be the same."
        if barred
        else "There are no bars: they need members that differ, or three cases."
    )
    title = cards.distance_title(shown.unit)
    shown.view.add(
        Chart(
            "intervals",
            f"How sure is each distance from {shown.centre_name}?",
            f"{bars} Click a model to {'centre on it' if centre == OBSERVED else 'test the pair'}.",
            intervals(distances, centre, shown.scope.palette, title)
            if len(distances.names) > 1
            else placeholder(cards.NOTHING, 340),
            lambda: subject.with_unit(distances.pairs()).query(
                "a != b and (a == @centre or b == @centre)", local_dict={"centre": centre}
            ),
            " ".join([subject.caption, *shown.tested]),
            methods=similarity_methods.of_intervals(members, scatter),
            about=subject.about,
        )
    )


CARDS = (radar_card, distributions_card, matrix_cards, multiples_card, map_card, intervals_card)
