from hypothesis import given, settings
from hypothesis import strategies as st

from stook.components.figures.labels import abridged

WORDS = st.sampled_from(["CERES", "wheat", "recalibrated", "1", " ", "_", "-", "…", "\n"])


def test_the_part_that_differs_stays_wherever_it_is():
    names = [f"Wheat model of the {part} group, calibrated on yield" for part in ("Bonn", "INRAE")]
    assert list(abridged(names, 22).values()) == ["…Bonn…", "…INRAE…"]


def test_a_family_among_unlike_names_keeps_its_first_word():
    names = ["DSSAT CERES v4.8.2 default", "DSSAT CERES v4.8.2 tuned", "APSIM", "STICS"]
    assert list(abridged(names, 16).values())[:2] == ["DSSAT…default", "DSSAT…tuned"]


def test_a_label_does_not_end_on_a_small_word():
    names = ["Beaverlodge Research Farm in the Peace River Region", "Scott Research Farm"]
    assert abridged(names, 20)[names[0]] == "Beaverlodge…"


@settings(derandomize=True)
@given(st.lists(st.lists(WORDS, max_size=9).map("".join), unique=True), st.integers(6, 24))
def test_labels_stay_distinct_and_in_order(names, limit):
    short = abridged(names, limit)
    assert list(short) == names
    assert len(set(short.values())) == len(names)
    assert all(short[name] == name for name in names if len(name) <= limit)
