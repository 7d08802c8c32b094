"""Looks for a stopped rank's twin: a job in which that rank does not stop, and which writes the
same dumps, times apart. No reader of dumps can tell the two. Each candidate is simulated."""

from collections.abc import Callable, Iterator
from typing import Any

from parallel_jobs import NEVER, Job, Rank, Step

Change = Callable[[Job], None]

# How a twin differs.
SAME = "it would have waited there anyway"
PROGRAM = "the program may wait there"
OTHER = "another rank of its collective may have stopped"
NETWORK = "the network may have failed"
DUTY = "ranks with its duties may synchronize there"
ALONE = "no twin"


def calls_of(rank: Rank) -> list[int]:
    """The places of the steps that a dump lists. The ranks of a stage make the same calls."""
    return [place for place, step in enumerate(rank.program) if step.group]


def calls_before(rank: Rank, place: int) -> int:
    return sum(step.group is not None for step in rank.program[:place])


def calls_passed(rank: Rank) -> int:
    """Up to the last that the rank is seen to have finished."""
    steps = list(enumerate(rank.program[: rank.seen]))
    last = max(place for place, step in steps if step.group and step not in rank.unfinished)
    return calls_before(rank, last + 1)


def move_stops(rank: Rank, place: int, by: int) -> None:
    for stop in ("cpu_stop", "gpu_stop", "seen_until"):
        if getattr(rank, stop) >= place:
            setattr(rank, stop, getattr(rank, stop) + by)


def inserting(names: list[str], call: int, numbers: list[int], awaited: int = -1) -> Change:
    """A "wait" is for the `awaited` call alone, if there is one."""

    def change(job: Job) -> None:
        for number in numbers:
            rank = job.ranks[number]
            place = calls_of(rank)[call]
            step = rank.program[calls_of(rank)[awaited]] if awaited >= 0 else None
            rank.program[place:place] = [Step(name, awaited=step) for name in names]
            move_stops(rank, place, len(names))

    return change


def batching(call: int, numbers: list[int], cut: int = -1) -> Change:
    """From PyTorch 2.15, a dump does not say whether a send or a receive was in one batch with the
    next. The network fails in the second of them at rank `cut`."""

    def change(job: Job) -> None:
        for number in numbers:
            rank = job.ranks[number]
            first, second = calls_of(rank)[call : call + 2]
            step, other = rank.program[first], rank.program.pop(second)
            step.is_cut, step.spared = number == cut, len(step.exchanges)
            step.exchanges += other.exchanges
            step.lacks, step.is_async = len(step.exchanges), False
            move_stops(rank, second + 1, -1)

    return change


def dying_at(call: int, number: int, dead: int, is_inside: bool) -> Change:
    """Another rank dies before the collective, or when it has sent its part to all but this one."""

    def change(job: Job) -> None:
        rank, other = job.ranks[number], job.ranks[dead]
        place = calls_of(rank)[call]
        step = rank.program[place]
        step.lacks = NEVER
        count = sum(each.group is step.group for each in rank.program[:place])
        places = [at for at, each in enumerate(other.program) if each.group is step.group]
        other.gpu_stop = places[count] + is_inside
        other.seen_until = min(other.seen_until, places[count])

    return change


def stopping_instead(call: int, other: int, then: Change) -> Change:
    def change(job: Job) -> None:
        job.ranks[other].gpu_stop = calls_of(job.ranks[other])[call]
        then(job)

    return change


def unsynchronized(job: Job, change: Change) -> Change:
    """A synchronization shows only if some rank of that stage waits in it."""

    def both(twin: Job) -> None:
        for rank in twin.ranks:
            ends = {calls_before(each, each.cpu) for each in stage_of(job, rank)}
            for place in reversed(range(len(rank.program))):
                if rank.program[place].name == "sync" and calls_before(rank, place) not in ends:
                    del rank.program[place]
                    move_stops(rank, place + 1, -1)
        change(twin)

    return both


def overlapping(number: int, change: Change) -> Change:
    """The sends that another stopped rank lists as unfinished may have been asynchronous."""

    def both(twin: Job) -> None:
        rank = twin.ranks[number]
        for step in rank.program[rank.seen_until :]:
            step.is_async |= {way for way, _ in step.exchanges} == {"send"}
        change(twin)

    return both


def blocking(call: int, number: int, is_cut: bool) -> Change:
    """A dump does not say whether a call was asynchronous."""

    def change(job: Job) -> None:
        own = job.ranks[number].program[calls_of(job.ranks[number])[call]]
        own.is_cut = is_cut
        own.is_async = False
        for member in own.group.ranks if own.group and not own.exchanges else []:
            rank = job.ranks[member]
            if own.group is rank.groups["DATA"]:
                rank.program[calls_of(rank)[call]].is_async = False

    return change


def stage_of(job: Job, rank: Rank) -> list[Rank]:
    size = job.style.tensor * job.style.data
    return job.ranks[rank.number - rank.number % size :][:size]


def changes_for_gpu(job: Job, rank: Rank, stopped: set[int]) -> Iterator[tuple[str, Change]]:
    number, first = rank.number, calls_before(rank, rank.seen)
    steps = [rank.program[place] for place in calls_of(rank)]
    stage = [each.number for each in stage_of(job, rank)]
    yield PROGRAM, inserting(["wait"], first, [number])
    yield PROGRAM, inserting(["wait"], first, stage)
    yield PROGRAM, blocking(first, number, is_cut=False)
    yield PROGRAM, lambda twin: setattr(twin.ranks[number].groups["TENSOR"], "last", number)
    # The rank may have passed asynchronous calls that others hold up.
    last = next(call for call in range(first, len(steps)) if not steps[call].is_async)
    for call in range(first, last + 1):
        step = steps[call]
        if step.exchanges and steps[call + 1].exchanges and job.style.new_backend:
            yield PROGRAM, batching(call, stage)
            yield NETWORK, batching(call, stage, cut=number)
        if step.group and not step.exchanges and step.name != "broadcast":
            for dead in stopped.intersection(step.group.ranks) - {number}:
                yield SAME, dying_at(call, number, dead, is_inside=False)
                yield OTHER, dying_at(call, number, dead, is_inside=True)
        # Where all the others have finished, the rank is the one to look at either way.
        if step.name != "broadcast" or number != rank.groups["TENSOR"].ranks[-1]:
            yield NETWORK, blocking(call, number, is_cut=True)
    step = steps[first]
    if step.group and step.is_async and not step.exchanges:
        for other in sorted(set(step.group.ranks) - stopped):
            yield OTHER, stopping_instead(first, other, lambda _: None)
            yield OTHER, stopping_instead(first, other, blocking(first + 1, number, is_cut=True))


def changes_for_cpu(job: Job, rank: Rank) -> Iterator[tuple[str, Change]]:
    style, number, call = job.style, rank.number, calls_before(rank, rank.cpu)
    # A rank whose GPU is further may have queued more before CUDA's queue was full.
    stage = stage_of(job, rank)
    peers = [each.number for each in stage if calls_passed(each) <= calls_passed(rank)]
    yield PROGRAM, inserting(["sync"], call, peers)
    yield PROGRAM, inserting(["wait", "sync"], call, peers)
    for awaited, place in enumerate(calls_of(rank)):
        if rank.program[place] in rank.unfinished:
            yield PROGRAM, inserting(["wait", "sync"], call, peers, awaited)
    # The first rank of a group, a node or the job; the other ranks of a tensor group; the last.
    blocks = {style.tensor, style.tensor * style.experts, 4, 8, style.size}
    duties = [[each for each in peers if each % block == 0] for block in sorted(blocks)]
    for duty in [*duties, [each for each in peers if each % style.tensor], [style.size - 1]]:
        if number in duty:
            yield DUTY, inserting(["sync"], call, duty)
            yield DUTY, inserting(["wait", "sync"], call, duty)


def timeless_dump(job: Job, number: int) -> dict[str, Any]:
    dump = job.dump(job.ranks[number])
    for entry in dump["entries"]:
        del entry["time_created_ns"]
    return dump


def twin_of(job: Job, stopped: set[int], number: int) -> str:
    rank = job.ranks[number]
    on_cpu = rank.cpu == rank.cpu_stop
    changes = list(changes_for_cpu(job, rank) if on_cpu else changes_for_gpu(job, rank, stopped))
    if not on_cpu:
        changes += [
            (kind, overlapping(other, each))
            for other in sorted(stopped - {number})
            for kind, each in changes
        ]
        changes += [(kind, unsynchronized(job, each)) for kind, each in changes]
    changes.insert(0, (SAME, lambda _: None))
    for kind, change in changes:
        twin = Job(job.style)
        for other in stopped - {number}:
            ours, theirs = job.ranks[other], twin.ranks[other]
            theirs.cpu_stop, theirs.gpu_stop = ours.cpu_stop, ours.gpu_stop
            theirs.seen_until = ours.seen_until
        change(twin)
        twin.run()
        everyone = [number, *range(job.style.size)]
        if all(timeless_dump(job, each) == timeless_dump(twin, each) for each in everyone):
            return kind
    return ALONE
