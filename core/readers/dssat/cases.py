"""What a DSSAT run is a run of: its case, and its member where a season was run several times."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from stook.core.readers.wide import by_season


@dataclass(frozen=True)
class Run:
    number: str
    experiment: str
    treatment: str
    model: str = ""
    sown: float = np.nan
    """Days since 1970."""
    failed: bool = False
    crop: str = ""
    title: str = ""
    replicate: str = ""
    """Of a sequence of seasons, which DSSAT repeats with other weather."""
    case: str = ""
    member: str = ""

    @property
    def fallow(self) -> bool:
        return self.crop == "FA"

    @property
    def key(self) -> tuple[str, str, str]:
        return self.number, self.experiment, self.treatment

    @property
    def plot(self) -> str:
        """The case, if the treatment has one season."""
        return f"{self.experiment} {self.treatment}".strip()


def as_listed(
    runs: Sequence[Run], listed: Sequence[Run], key_of: Callable[[Run], Hashable]
) -> list[Run]:
    """The same runs in the Summary, which alone tells of failure, and often of the model.

    Run numbers repeat in a sequence's replicates. A run that was never sown has no growth.
    """
    alike = defaultdict(list)
    for run in listed:
        alike[key_of(run)].append(run)
    queues = {}
    for key, count in Counter(map(key_of, runs)).items():
        sown = [run for run in alike[key] if not np.isnan(run.sown)]
        if len(fitting := alike[key] if len(alike[key]) == count else sown) < count:
            return []
        queues[key] = iter(fitting[-count:])
    found = [next(queues[key_of(run)]) for run in runs]
    return found if all(a.model in ("", b.model) for a, b in zip(runs, found, strict=True)) else []


def replicated(runs: Sequence[Run]) -> list[Run]:
    """Number a sequence's replicates, each of which counts its runs from 1 again."""
    counts, latest, found = Counter[str](), dict[str, str](), []
    for run in runs:
        number = run.number.zfill(9)
        counts[run.plot] += number <= latest.get(run.plot, number)
        latest[run.plot] = number
        found.append(replace(run, replicate=str(counts[run.plot])))
    return found


def named(runs: list[Run]) -> list[Run]:
    """Return the runs with their cases and, if a model ran a case more than once, members."""
    cases = by_season([run.plot for run in runs], _seasons(runs))
    crops = [(run.model, case, run.fallow) for run, case in zip(runs, cases, strict=True)]
    members = list(map(str, _counted(crops)))
    replicates = [run.replicate for run in runs]
    if all(member == "1" or run.fallow for run, member in zip(runs, members, strict=True)):
        members = [""] * len(runs)
    elif all(replicates):
        repeats = _counted(list(zip(crops, replicates, strict=True)))
        if all(repeat == 1 or run.fallow for run, repeat in zip(runs, repeats, strict=True)):
            members = replicates
    triples = zip(runs, cases, members, strict=True)
    return [replace(run, case=case, member=member) for run, case, member in triples]


def _seasons(runs: Sequence[Run]) -> list[float]:
    """A sowing date for each run's season. Replicates that sow on other days share the first's."""
    places = [(run.plot, run.number) for run in runs]
    if len(set(places)) == len(runs):  # a seasonal analysis numbers on through its replicates
        places = [(run.plot, "") for run in runs]
    turns = _counted([(place, run.replicate) for place, run in zip(places, runs, strict=True)])
    seasons = list(zip(places, turns, strict=True))
    sown = [(s, run.sown) for s, run in zip(seasons, runs, strict=True) if not run.fallow]
    first = {season: day for season, day in reversed(sown) if not np.isnan(day)}
    return [first.get(season, np.nan) for season in seasons]


def _counted(keys: Sequence[Hashable]) -> list[int]:
    """How often each key has occurred so far, this time included."""
    seen, counts = Counter[Hashable](), []
    for key in keys:
        seen[key] += 1
        counts.append(seen[key])
    return counts
