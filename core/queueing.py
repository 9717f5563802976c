"""The queue's rules: who gets a place, whose turn it is, and which jobs are dropped."""

from collections.abc import Sequence
from pathlib import Path

from .job import Job, active_jobs, unasked_for

QUEUE_LIMIT, PERSON_LIMIT = 24, 6
"""The most jobs of one kind, computations or saves, in all and of one person."""
WANTED_SECONDS = 10.0
"""For how long a job counts as waited for, after a page has asked how it is."""
_UNWANTED_SECONDS = 120.0


def has_room(job: Job, active: Sequence[Job]) -> bool:
    """Saves are counted apart, so that no number of computations keeps one out."""
    owners = [other.owner for other in active if other.disposable == job.disposable]
    return len(owners) < QUEUE_LIMIT and owners.count(job.owner) < PERSON_LIMIT


def next_turn(owner: str | None, active: Sequence[Job]) -> int:
    """The round after the person's last job, or the current round if they have none."""
    current = min((job.turn for job in active if not job.lengthy), default=0)
    return max([current, *(job.turn + 1 for job in active if job.owner == owner)])


def goes_before(one: Job, other: Job) -> bool:
    """Saves go first and lengthy jobs last. Otherwise people take turns."""

    def rank(job: Job) -> tuple[bool, bool, int, float]:
        return job.lengthy, job.disposable, job.turn, job.asked

    return rank(one) < rank(other)


def slots_for(job: Job, slots: int) -> range:
    """A lengthy job leaves the first slot free."""
    return range(job.lengthy and slots > 1, slots)


def is_wanted(home: Path, job: Job) -> bool:
    return not job.disposable or unasked_for(home) < WANTED_SECONDS


def should_drop(home: Path, job: Job) -> bool:
    """An unwanted job never starts. One that runs may go on for a while, if it is in no one's way,
    since its user may come back; a lengthy one goes on to its end."""
    if is_wanted(home, job):
        return False
    if job.waiting or (not job.lengthy and unasked_for(home) > _UNWANTED_SECONDS):
        return True
    blocked = (other for other in active_jobs(home.parent) if other.state == "queued")
    return any(is_wanted(home.with_name(other.id), other) for other in blocked)
