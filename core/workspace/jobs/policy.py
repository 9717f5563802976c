"""The queue's rules: who gets a place, whose turn it is, and which jobs are dropped."""

import time
from collections.abc import Sequence
from pathlib import Path

from .job import Job, active_jobs, unasked_for

QUEUE_LIMIT, PERSON_LIMIT = 24, 6
"""The most jobs of one kind, computations or saves, in all and of one person."""
WANTED_SECONDS = 10.0
"""For how long a job counts as waited for, after a page has asked how it is."""
_UNWANTED_SECONDS = 120.0
_BLOCKED_SECONDS = 10.0


def has_room(job: Job, active: Sequence[Job]) -> bool:
    """Whether the queue takes this job. Saves are counted apart, so nothing else keeps one out."""
    owners = [other.owner for other in active if other.disposable == job.disposable]
    return len(owners) < QUEUE_LIMIT and owners.count(job.owner) < PERSON_LIMIT


def next_turn(owner: str | None, active: Sequence[Job]) -> int:
    """The round after the person's last job, or the current round if they have none."""
    current = min((job.turn for job in active if not job.lengthy), default=0)
    return max([current, *(job.turn + 1 for job in active if job.owner == owner)])


def goes_before(one: Job, other: Job) -> bool:
    """Whether `one` starts first: saves do, lengthy jobs go last, and else people take turns."""

    def rank(job: Job) -> tuple[bool, bool, int, float]:
        return job.lengthy, job.disposable, job.turn, job.asked

    return rank(one) < rank(other)


def slots_for(job: Job, slots: int) -> range:
    """The slots in which a job may run: a lengthy one leaves the first free."""
    return range(job.lengthy and slots > 1, slots)


def is_wanted(home: Path, job: Job) -> bool:
    """Whether the job is a save, or a page has lately asked for its result."""
    return not job.disposable or unasked_for(home) < WANTED_SECONDS


def should_drop(home: Path, job: Job) -> bool:
    """Whether a computation ends early. It starts again if somebody still asks for it.

    An unwanted one never starts. If it runs and is in no one's way, it goes on for a while, since
    its user may come back; a lengthy one goes on to its end.
    """
    if is_wanted(home, job):
        return job.state == "running" and must_give_way(job, active_jobs(home.parent))
    if job.waiting or (not job.lengthy and unasked_for(home) > _UNWANTED_SECONDS):
        return True
    blocked = (other for other in active_jobs(home.parent) if other.state == "queued")
    return any(is_wanted(home.with_name(other.id), other) for other in blocked)


def must_give_way(job: Job, active: Sequence[Job]) -> bool:
    """Whether a running job must give up its slot, for a save or for somebody who has none.

    Only the latest job of a person who holds several slots does.
    """
    running = [other for other in active if other.state == "running"]
    own = [other for other in running if other.owner == job.owner]
    spare = [(other.asked, other.id) for other in own if other.disposable and not other.lengthy]
    if len(own) < 2 or max(spare, default=None) != (job.asked, job.id):
        return False
    served = {other.owner for other in running}
    return any(
        not other.lengthy and (not other.disposable or other.owner not in served)
        for other in active
        if other.waiting and time.time() - other.asked > _BLOCKED_SECONDS
    )
