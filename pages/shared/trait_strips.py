"""The models' traits beside a dendrogram."""

from dataclasses import replace

import pandas as pd

from stook.components.figures.traits import telling_traits, with_traits
from stook.components.ui.elements import Chart
from stook.core.energy.clustering import Tree
from stook.core.energy.distances import Distances


def with_trait_strips(
    chart: Chart, distances: Distances, tree: Tree, traits: pd.DataFrame
) -> Chart:
    """The dendrogram's chart, with strips for the traits that differ among its models, if any."""
    if (strips := telling_traits(traits.loc[list(distances.models)])).empty:
        return chart
    squares = f"Squares show the models' traits, and {strips.columns[0]} also colours the branches."
    figure = with_traits(chart.figure, distances.names, tree, strips)
    return replace(chart, figure=figure, help=f"{squares} {chart.help}")
