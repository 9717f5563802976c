"""Findings on one pair of models: whether they can be told apart, and whether one is higher."""

from collections.abc import Sequence

import numpy as np

from stook.core.energy.difference import Difference, PermutationTest
from stook.core.energy.uncertainty import LEVEL

from .sentences import amount, counted, listed, rounded


def about_test(pair: Sequence[str], case: str | None, verdict: PermutationTest) -> str:
    """A sentence on whether the pair can be told apart, in one `case` or over all."""
    where = f"In {case}" if case else f"Over {counted(verdict.cases, 'case')}"
    if np.isnan(verdict.p):
        return f"{where}, {listed(pair)} have too few members to test whether they differ."
    outcome = "can" if verdict.p <= 1 - LEVEL else "can't"
    members = listed([f"{size:,}" for size in verdict.members])
    test = f"permutation test on {members} members{' a case' * (not case)}, p = {verdict.p:.3f}"
    return f"{where}, {listed(pair)} {outcome} be told apart ({test})."


def about_difference(
    pair: Sequence[str], what: str, gap: Difference, unit: str, rows: str = "cases"
) -> str:
    """A sentence on which of the pair is higher. `gap` is the first's `what` less the second's.

    `rows` are what it counts: the cases, or groups of them.
    """
    if not (gap.higher or gap.lower):
        return f"{listed(pair)} have the same mean {what} in all {gap.cases:,} {rows}."
    upper, under = pair if gap.mean >= 0 else pair[::-1]
    low, high = (gap.low, gap.high) if gap.mean >= 0 else (-gap.high, -gap.low)
    above = gap.higher if gap.mean >= 0 else gap.lower
    lead = f"{upper} is" if low > 0 else f"Neither is clearly the higher: {upper} is"
    return (
        f"{lead} above {under} in {what} by {amount(abs(gap.mean), unit)} on average "
        f"({LEVEL:.0%} interval {rounded(low)} to {rounded(high)}), and in {above:,} of "
        f"{gap.cases:,} {rows}."
    )
