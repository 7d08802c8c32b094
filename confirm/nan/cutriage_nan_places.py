"""Where in a PyTorch job an operation was called: the lines, the module and the optimizer."""

from __future__ import annotations

import sys
import weakref
from dataclasses import dataclass
from pathlib import Path
from types import FrameType
from typing import Any

import cutriage_nan_record as record
import torch

HIDDEN = (f"{Path(torch.__file__).parent}/", f"{record.FOLDER}/")


@dataclass
class Place:
    file: str = ""
    line: int = -1
    library_line: str = ""
    # Weak references, so that the probe keeps no model alive.
    inner_module: Any = None
    outer_module: Any = None
    optimizer: Any = None

    def module_name(self) -> str:
        """As in "blocks.0.attention (Attention)"."""
        inner = self.inner_module and self.inner_module()
        outer = self.outer_module and self.outer_module()
        if inner is None or outer is None:
            return ""
        path = next((name for name, each in outer.named_modules() if each is inner), "")
        return f"{path} ({type(inner).__name__})" if path else type(inner).__name__


def current_place() -> Place:
    place = Place()
    frame: FrameType | None = sys._getframe()
    is_direct = True  # Lightning's forward pass is in a closure, which the optimizer calls
    while frame is not None:
        file, function = frame.f_code.co_filename, frame.f_code.co_name
        owner = frame.f_locals.get("self") if function in ("_call_impl", "step") else None
        if isinstance(owner, torch.nn.Module) and function == "_call_impl":
            place.outer_module = weakref.ref(owner)
            place.inner_module = place.inner_module or place.outer_module
        if isinstance(owner, torch.optim.Optimizer) and is_direct:
            place.optimizer = place.optimizer or weakref.ref(owner)
        if not file.startswith(HIDDEN):
            is_direct = False
            if not place.file and not record.is_library(file):
                place.file, place.line = file, frame.f_lineno
            elif not place.file and not place.library_line and "-packages/" in file:
                place.library_line = f"{file.rpartition('-packages/')[2]}:{frame.f_lineno}"
        frame = frame.f_back
    return place


class ForwardPlaces:
    """Remembers where each node of the autograd graph was made, by its sequence number."""

    MOST = 100_000

    def __init__(self) -> None:
        self.newer: dict[int, Place] = {}
        self.older: dict[int, Place] = {}

    def remember(self) -> None:
        # An operation gets its node before it reaches the probe.
        number = torch._C._autograd._get_sequence_nr() - 1
        if number in self.newer or number in self.older:
            return
        if len(self.newer) >= self.MOST:
            self.newer, self.older = {}, self.newer
        self.newer[number] = current_place()

    def of(self, node: Any) -> Place:
        number = node._sequence_nr()
        return self.newer.get(number) or self.older.get(number) or current_place()
