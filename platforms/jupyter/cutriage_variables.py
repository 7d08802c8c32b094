"""Which of a notebook's variables keep PyTorch's tensors on a GPU. With a caching allocator, call
sites show only which code made the cache grow.
"""

from __future__ import annotations

import contextlib
import gc
import sys
import types
from collections.abc import Iterator
from typing import Any

MOST_LISTED = 5
MOST_OBJECTS = 100_000  # for one variable
MOST_OBJECTS_IN_ALL = 2_000_000
# The search stops at these types, since everything can be reached through them.
SHARED = (type, types.ModuleType, types.FunctionType, types.BuiltinFunctionType, types.FrameType)


def roots(shell: Any) -> Iterator[tuple[str, Any]]:
    """The user's own names come first: a tensor counts for the first root that reaches it."""
    for name, value in list(shell.user_ns.items()):
        if not name.startswith("_") and name not in shell.user_ns_hidden:
            yield name, value
    for number, value in list(shell.user_ns.get("_oh", {}).items()):
        yield f"Out[{number}]", value
    step = getattr(sys, "last_traceback", None)
    frames: list[Any] = []
    while step is not None:
        # Skip ipykernel's frames, which precede the cell's. The cell's globals were yielded above.
        if step.tb_frame.f_locals is shell.user_ns or frames:
            frames.append(step.tb_frame.f_locals)
        step = step.tb_next
    yield (
        "the last traceback",
        [list(each.values()) for each in frames if each is not shell.user_ns],
    )


class Search:
    """Follows references as the garbage collector does, and so runs none of the user's code."""

    def __init__(self, shell: Any, tensor_type: type) -> None:
        self.tensor_type = tensor_type
        self.seen = {id(each): each for each in (shell, shell.user_ns, shell.kernel)}
        self.storages: set[int] = set()

    def bytes_of(self, tensor: Any) -> int:
        # Sparse tensors and some subclasses have no storage to show.
        with contextlib.suppress(Exception):
            storage = tensor.untyped_storage()
            if tensor.is_cuda and storage.data_ptr() not in self.storages:
                self.storages.add(storage.data_ptr())
                return int(storage.nbytes())
        return 0

    def bytes_under(self, root: Any) -> int:
        total = 0
        found = [root]
        for value in found:
            if id(value) in self.seen or issubclass(type(value), SHARED):
                continue
            self.seen[id(value)] = value
            room = min(MOST_OBJECTS - len(found), MOST_OBJECTS_IN_ALL - len(self.seen))
            if issubclass(type(value), self.tensor_type):
                total += self.bytes_of(value)
            if room > 0:
                found += filter(gc.is_tracked, referents_of(value, room))
        return total


def referents_of(value: Any, most: int) -> list[Any]:
    """A list of a billion numbers must not be copied."""
    if type(value) in (list, tuple):
        return list(value[:most])
    if type(value) in (dict, set, frozenset) and len(value) > most:
        return []
    return gc.get_referents(value)[:most]


def gpu_variables(shell: Any) -> list[dict[str, Any]]:
    """The largest first. It imports nothing, and creates no CUDA context."""
    torch = sys.modules.get("torch")
    sizes = []
    with contextlib.suppress(Exception):
        if torch is not None and torch.cuda.is_initialized():
            search = Search(shell, torch.Tensor)
            sizes = [(search.bytes_under(value), name) for name, value in roots(shell)]
    sizes.sort(reverse=True)
    return [{"name": name, "bytes": size} for size, name in sizes[:MOST_LISTED] if size > 0]
