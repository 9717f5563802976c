"""The heatmap and dendrogram cards, which the Similarity and Season pages both show."""

from collections.abc import Sequence

import pandas as pd

from ..components.matrices import dendrogram, heatmap
from ..components.panels import Chart
from ..components.theme import Palette
from ..components.view import View
from ..core.arrays import Floats
from ..core.energy.arrangement import Tree
from ..core.energy.distances import Distances


def root_unit(unit: str) -> str:
    """A distance has the square root of its variable's unit."""
    return unit and (f"√{unit}" if unit.isalpha() else f"√({unit})")


def distance_title(unit: str) -> str:
    return f"distance in {root_unit(unit)}" if unit else "distance"


def shows_components(view: View) -> bool:
    options = {"distances": "Distances", "components": "Components"}
    return view.toggle("cells", "Show", options, where="heatmap") == "components"


def cell_values(distances: Distances, components: bool) -> Floats:
    return distances.between if components else distances.distance


def cell_title(unit: str, components: bool) -> str:
    return f"mean difference{f' ({unit})' if unit else ''}" if components else distance_title(unit)


def heatmap_card(
    distances: Distances, tree: Tree, components: bool, unit: str, caption: str
) -> Chart:
    values = cell_values(distances, components)
    return Chart(
        "heatmap",
        "Components of the distance" if components else "Distance between each pair",
        "Light is alike and dark is unlike; like models are side by side. Distances compare whole "
        "distributions, and are 0 only between equal ones. Components are the mean difference "
        "between a member of one model and a member of the other, so the diagonal shows each "
        "model's own spread. Click a cell to choose that pair.",
        heatmap(distances.names, values, tree.leaves, cell_title(unit, components)),
        distances.pairs,
        caption,
    )


def dendrogram_card(
    distances: Distances,
    tree: Tree,
    palette: Palette,
    unit: str,
    caption: str,
    support: Sequence[float] | None = None,
) -> Chart:
    def numbers() -> pd.DataFrame:
        groups = [" + ".join(distances.names[i] for i in sorted(clade)) for clade in tree.clades]
        return pd.DataFrame({"group": groups, "distance": tree.merges[:, 2], "support": support})

    return Chart(
        "dendrogram",
        "Groups of like models",
        "Branches join at the mean distance between their models, so those that join early say "
        "the same. When cases are pooled, a percentage tells how often the group comes back if "
        "the cases are resampled; under 70% is weak. Click a model to centre on it.",
        dendrogram(distances.names, tree, palette, distance_title(unit), support),
        numbers,
        caption,
    )
