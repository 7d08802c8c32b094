"""Simulates a job with tensor, expert, pipeline and data groups until it stands still, and writes
the Flight Recorder dumps that its ranks would. Each rank's CPU queues work up to its next
synchronization, and its GPU runs that in order. Nothing here knows how cutriage reads a dump."""

import hashlib
import json
import pickle
import random
from collections import Counter
from dataclasses import dataclass, field
from itertools import takewhile
from pathlib import Path
from typing import Any

START_NS = 1_800_000_000 * 10**9
NEVER = 10**9


@dataclass(eq=False)
class Group:
    name: str
    description: str
    ranks: list[int]
    last: int = -1  # in the ring of a broadcast, if that is not in the order of the ranks


@dataclass(frozen=True)
class Style:
    tensor: int
    data: int
    stages: int
    experts: int  # how many tensor groups make an expert group
    interleaves: bool  # 1F1B with batch_isend_irecv, rather than GPipe with send and recv
    overlaps: bool  # gradients and sends are asynchronous
    syncs_after_recv: bool
    leader_syncs: bool  # the first rank of each tensor group loads the data
    new_backend: bool  # PyTorch 2.15 and later
    timing: bool
    only_active: bool
    hashed_names: bool
    ring: int
    lists_world: bool = True

    @property
    def size(self) -> int:
        return self.tensor * self.data * self.stages


def random_style(chance: random.Random) -> Style:
    def flag(odds: float = 0.5) -> bool:
        return chance.random() < odds

    data, new_backend = chance.choice([2, 4]), flag(0.3)
    return Style(
        tensor=chance.choice([2, 4]),
        data=data,
        stages=chance.choice([2, 3, 4]),
        experts=chance.choice([2, data]),
        interleaves=flag(),
        overlaps=flag(),
        syncs_after_recv=flag(),
        leader_syncs=flag(),
        new_backend=new_backend,
        timing=not new_backend and flag(),
        only_active=flag(),
        hashed_names=flag(0.3),
        ring=chance.choice([40, 2000]),
    )


@dataclass(eq=False, slots=True)
class Step:
    """One call of a rank: a collective, a batch of sends and receives, "wait" or "sync"."""

    name: str
    group: Group | None = None
    exchanges: tuple[tuple[str, int], ...] = ()  # with the peers' ranks in the group
    is_async: bool = False
    lacks: int = 1  # meetings, before it has finished
    is_cut: bool = False  # the network fails in it, so that it never finishes
    spared: int = 0  # of its sends and receives, the first few that get through all the same
    awaited: "Step | None" = None  # by a "wait", which otherwise is for all that is unfinished


@dataclass(eq=False)
class Rank:
    number: int
    groups: dict[str, Group] = field(default_factory=dict)  # in the order in which it made them
    program: list[Step] = field(default_factory=list)
    cpu: int = 0  # how many steps it has queued
    gpu: int = 0  # how many it has started
    cpu_stop: int = NEVER
    gpu_stop: int = NEVER
    seen_until: int = NEVER  # after a GPU error, PyTorch sees nothing more finish
    unfinished: set[Step] = field(default_factory=set)
    meetings: Counter[object] = field(default_factory=Counter)

    @property
    def is_blocked(self) -> bool:
        return any(not step.is_async for step in self.unfinished)

    @property
    def has_stopped(self) -> bool:
        return self.cpu == self.cpu_stop or (self.gpu == self.gpu_stop and not self.is_blocked)

    @property
    def seen(self) -> int:
        """How many steps PyTorch knows the GPU to have started."""
        return min(self.gpu, self.seen_until) if self.has_stopped else self.gpu


def reached_by_broadcast(group: Group, arrived: list[tuple[Rank, Step]]) -> list[tuple[Rank, Step]]:
    """NCCL passes it from rank to rank, and a small message waits in the next rank's buffer."""
    ready = {rank.number: (rank, step) for rank, step in arrived if not step.is_cut}
    ring = sorted(group.ranks, key=lambda number: number == group.last)
    return [ready[number] for number in takewhile(ready.__contains__, ring)]


class Job:
    def __init__(self, style: Style, steps: int = 3) -> None:
        self.style = style
        self.ranks = [Rank(number) for number in range(style.size)]
        self.arrivals: dict[object, list[tuple[Rank, Step]]] = {}
        self.cuts: dict[object, int] = {}  # by channel: the first meeting that the network fails
        self.make_groups()
        for rank in self.ranks:
            for _ in range(steps):
                self.add_step(rank)

    def make_groups(self) -> None:
        style, everyone = self.style, list(range(self.style.size))
        stage = style.tensor * style.data

        def blocks(size: int) -> list[list[int]]:
            return [everyone[start : start + size] for start in everyone[::size]]

        pipelines = [everyone[start::stage] for start in range(stage)]
        kinds = {
            "default_pg": [everyone],
            "DATA": [
                each[start :: style.tensor]
                for each in blocks(stage)
                for start in range(style.tensor)
            ],
            "EMBEDDING": [[each[0], each[-1]] for each in pipelines],  # made, and never used
            "TENSOR": blocks(style.tensor),
            "PIPELINE": pipelines,
            "EXPERT": blocks(style.tensor * style.experts),
        }
        listed = [(kind, ranks) for kind, groups in kinds.items() for ranks in groups]
        for count, (kind, ranks) in enumerate(listed):
            is_hashed = style.hashed_names and count > 0
            name = hashlib.sha256(b"%d" % count).hexdigest()[:40] if is_hashed else str(count)
            group = Group(name, kind, ranks)
            for rank in ranks:
                self.ranks[rank].groups[kind] = group

    def add_step(self, rank: Rank, batches: int = 3) -> None:
        style, groups, program = self.style, rank.groups, rank.program
        stage = groups["PIPELINE"].ranks.index(rank.number)

        def exchange(*wanted: tuple[str, int]) -> None:
            moves = tuple((way, stage + to) for way, to in wanted if 0 <= stage + to < style.stages)
            only_sends = all(way == "send" for way, _ in moves)
            is_async = style.overlaps and only_sends
            if moves:
                program.append(Step("p2p", groups["PIPELINE"], moves, is_async, len(moves)))
            if style.syncs_after_recv and not only_sends:
                program.append(Step("sync"))

        def compute(is_forward: bool) -> None:
            if is_forward and style.leader_syncs and rank.number % style.tensor == 0:
                program.append(Step("sync"))
            if is_forward:
                program.append(Step("broadcast", groups["TENSOR"]))
            program.append(Step("_all_gather_base", groups["TENSOR"]))
            program.append(Step("_reduce_scatter_base", groups["TENSOR"]))
            program.append(Step("all_to_all", groups["EXPERT"]))
            if is_forward:
                program.append(Step("sync"))  # for the experts' token counts
            program.append(Step("all_to_all", groups["EXPERT"]))
            program.append(Step("all_reduce", groups["TENSOR"]))
            if not is_forward and style.overlaps:
                program.append(Step("all_reduce", groups["DATA"], is_async=True))

        warm_up = min(style.stages - stage - 1, batches) if style.interleaves else batches
        for _ in range(warm_up):
            exchange(("recv", -1))
            compute(True)
            exchange(("send", 1))
        if warm_up < batches:
            exchange(("recv", -1))
        for left in reversed(range(batches - warm_up)):
            compute(True)
            exchange(("send", 1), ("recv", 1))
            compute(False)
            exchange(("send", -1), *([("recv", -1)] if left else []))
        for _ in range(warm_up):
            exchange(("recv", 1))
            compute(False)
            exchange(("send", -1))
        program += [Step("wait"), Step("all_reduce", groups["DATA"])]
        program += [Step("all_reduce", groups["default_pg"]), Step("sync")]

    def stop(self, number: int, how: str, chance: random.Random) -> None:
        """Makes a rank stop in the middle step: its "cpu", its "gpu", or both with an "error"."""
        rank = self.ranks[number]
        third = len(rank.program) // 3
        places = [at for at in range(third, 2 * third) if rank.program[at].group]
        place = chance.choice(places)
        if how == "cpu":
            rank.cpu_stop = place
        else:
            rank.gpu_stop = place
        if how == "error":
            rank.seen_until = place - chance.randrange(12)

    def run(self) -> None:
        ready = set(self.ranks)
        while ready:
            ready.update(self.advance(ready.pop()))

    def advance(self, rank: Rank) -> list[Rank]:
        """Returns the ranks that may now go on."""
        program = rank.program
        woken: list[Rank] = []
        while True:
            while rank.cpu < min(len(program), rank.cpu_stop) and (
                rank.cpu in (0, rank.gpu) or program[rank.cpu - 1].name != "sync"
            ):
                rank.cpu += 1
            if rank.gpu in (rank.cpu, rank.gpu_stop) or rank.is_blocked:
                return woken
            step = program[rank.gpu]
            if step.name == "wait" and any(
                step.awaited in (None, each) for each in rank.unfinished
            ):
                return woken
            rank.gpu += 1
            if step.group:
                rank.unfinished.add(step)
                woken += self.start(rank, step, step.group)

    def start(self, rank: Rank, step: Step, group: Group) -> list[Rank]:
        own = group.ranks.index(rank.number) if step.exchanges else 0
        channels = [
            (group, own, peer) if way == "send" else (group, peer, own)
            for way, peer in step.exchanges
        ]
        met = []
        for index, channel in enumerate(channels or [(group, -1, -1)]):
            rank.meetings[channel] += 1
            meeting = rank.meetings[channel]
            arrived = self.arrivals.setdefault((channel, meeting), [])
            arrived.append((rank, step))
            if step.is_cut and index >= step.spared:
                self.cuts.setdefault(channel, meeting)
            if step.name == "broadcast":
                met += reached_by_broadcast(group, arrived)
            elif len(arrived) == (2 if channels else len(group.ranks)):
                met += arrived if meeting < self.cuts.get(channel, NEVER) else []
        for member, theirs in met:
            theirs.lacks -= 1
            if theirs.lacks <= 0:
                member.unfinished.discard(theirs)
        return [member for member, _ in met]

    def dump(self, rank: Rank) -> dict[str, Any]:
        style = self.style
        ids = {group: place for place, group in enumerate(rank.groups.values())}
        entries: list[dict[str, Any]] = []
        status: dict[int, list[int]] = {}
        counts: Counter[tuple[Group, str]] = Counter()
        busy: set[Group] = set()  # a group's collectives share a stream
        for place, step in enumerate(rank.program[: rank.cpu]):
            group = step.group
            if not group:
                continue
            is_seen = place < rank.seen
            state = "started" if is_seen and style.timing and group not in busy else "scheduled"
            if step in rank.unfinished and not step.exchanges:
                busy.add(group)
            state = "completed" if is_seen and step not in rank.unfinished else state
            own = group.ranks.index(rank.number) if step.exchanges else 0
            names = [
                f"send {own}->{peer}" if way == "send" else f"recv {own}<-{peer}"
                for way, peer in step.exchanges
            ] or [step.name]
            kind = "p2p" if step.exchanges else "collective"
            is_batch = bool(step.exchanges) and style.interleaves and not style.new_backend
            for index, name in enumerate([*names, "coalesced"] if is_batch else names):
                counts[group, kind] += index == 0 or not is_batch
                counts[group, "op"] += name != "coalesced"
                own_state = "scheduled" if is_batch and name != "coalesced" else state
                op_id = counts[group, "op"] - style.new_backend
                number = op_id if style.new_backend else counts[group, kind]
                last = status.setdefault(ids[group], [-1, -1])
                last[:] = number, number if own_state == "completed" else last[1]
                entries.append(
                    {
                        "record_id": len(entries),
                        "pg_id": ids[group],
                        "process_group": (group.name, group.description),
                        "collective_seq_id": counts[group, "collective"],
                        "p2p_seq_id": counts[group, "p2p"],
                        "op_id": op_id,
                        "profiling_name": ("nccl2:" if style.new_backend else "nccl:") + name,
                        "time_created_ns": START_NS + place * 10**6,
                        "input_sizes": [[1024]],
                        "input_dtypes": ["Float"],
                        "state": own_state,
                        "retired": own_state == "completed",
                        "timeout_ms": 600_000,
                        "is_p2p": kind == "p2p",
                    }
                )
        return {
            "version": "2.10",
            "pg_config": {
                group.name: {
                    "name": group.name,
                    "desc": group.description,
                    "ranks": str(group.ranks if style.lists_world or place else []),
                }
                for group, place in ids.items()
                if place in status or style.new_backend
            },
            "pg_status": {
                str(place): {
                    "last_enqueued_collective": enqueued,
                    "last_started_collective": -1,
                    "last_completed_collective": completed,
                }
                for place, (enqueued, completed) in status.items()
            },
            "entries": [
                entry
                for entry in entries[-style.ring :]
                if entry["state"] != "completed" or not style.only_active
            ],
        }

    def write(self, folder: Path, without: set[int] | None = None, as_json: bool = False) -> None:
        folder.mkdir(exist_ok=True)
        for rank in self.ranks:
            if rank.number not in (without or ()):
                dump = self.dump(rank)
                data = json.dumps(dump).encode() if as_json else pickle.dumps(dump, 2)
                (folder / f"comm_lib_trace_rank_{rank.number}").write_bytes(data)
