import math

import pandas as pd

from stook.components.ui.elements import Table
from stook.components.ui.grid import cell_text, grid
from stook.pages.explain.question import p_heading


def test_a_tiny_p_is_not_written_as_zero():
    texts = [cell_text(p, p_heading("all", [])) for p in (1e-9, 0.001, 0.0312, math.nan)]
    assert texts == ["<0.001", "0.001", "0.031", "–"]


def test_a_name_in_capitals_gets_a_wider_column():
    frame = pd.DataFrame({"a": ["CROPSIM"], "b": ["cropsim"]})
    capitals, small = grid(Table("names", "Names", "", frame)).columnDefs
    assert capitals["minWidth"] > small["minWidth"]
