"""One call of a PyTorch operation: the ranges of its tensors, and why its result is not finite."""

from __future__ import annotations

import math
from typing import Any, NamedTuple

import torch
from torch.utils._pytree import tree_flatten, tree_map

FLOATS = (torch.float16, torch.bfloat16, torch.float32, torch.float64)
# These write to their first argument without reading it.
OVERWRITING = {"copy", "fill", "zero", "normal", "uniform", "bernoulli", "random", "exponential"}
# The argument at whose zero the result is not finite.
POLES = {"div": 1, "addcdiv": 2, "remainder": 1, "fmod": 1, "xlogy": 1}
POLES.update(dict.fromkeys(("reciprocal", "rsqrt", "pow", "log", "log2", "log10"), 0))
NOT_FOR_NEGATIVES = {"sqrt", "rsqrt", "pow", "log", "log2", "log10"}
# These have other poles, so their infinities need not be overflows.
SINGULAR = {"log1p", "atanh", "logit", "erfinv", "lgamma", "digamma", "xlog1py"}
# An operation in place on more elements is not tried in a wider dtype, which would need a copy.
MOST_COPIED = 1 << 26


class Range(NamedTuple):
    """Both ends are NaN if any element is."""

    low: float
    high: float

    def is_finite(self) -> bool:
        return math.isfinite(self.low) and math.isfinite(self.high)

    def could_be_mask(self) -> bool:
        return self.low == -math.inf and self.high < math.inf


def floats_in(value: Any) -> list[Any]:
    return [
        each
        for each in tree_flatten(value)[0]
        if type(each) in (torch.Tensor, torch.nn.Parameter)
        and each.dtype in FLOATS
        and each.layout == torch.strided
        and not (each.is_meta or each.is_nested)
        and each.numel() > 0
    ]


def range_of(tensor: Any) -> Range:
    low, high = torch.aminmax(tensor.detach())
    return Range(low.item(), high.item())


def dtype_of(tensor: Any) -> str:
    return str(tensor.dtype).rpartition(".")[2]


def describe(tensor: Any, span: Range) -> str:
    values = "with NaN" if math.isnan(span.low) else f"from {span.low:.4g} to {span.high:.4g}"
    return f"{dtype_of(tensor)}{list(tensor.shape)} {values}"


class Call:
    """Made before the operation runs, since one that works in place destroys an input."""

    def __init__(self, operation: Any, args: tuple[Any, ...], kwargs: dict[str, Any]) -> None:
        self.operation, self.args, self.kwargs = operation, args, kwargs
        self.name: str = operation.overloadpacket.__name__
        self.base = self.name.replace("_foreach_", "").rstrip("_")
        given = {**dict(zip((each.name for each in operation._schema.arguments), args)), **kwargs}
        read, self.written = [], []
        for index, each in enumerate(operation._schema.arguments):
            tensors = floats_in(given.get(each.name))
            is_written = each.alias_info is not None and each.alias_info.is_write
            if is_written:
                self.written += tensors
            if not (is_written and (each.kwarg_only or (index == 0 and self.base in OVERWRITING))):
                read += tensors
        # Such as full_like and new_zeros, which take only a shape.
        self.read = [] if self.name.endswith("_like") or self.name.startswith("new_") else read
        read_ids = {id(each) for each in self.read}
        lost = [each for each in self.written if id(each) in read_ids]
        self.before = {id(each): range_of(each) for each in lost}
        halves = [each for each in lost if each.dtype == torch.float16]
        fits = sum(each.numel() for each in halves) <= MOST_COPIED
        self.copies = {id(each): each.detach().clone() for each in halves if fits}

    def narrow_to(self, output: Any, outputs: list[Any]) -> tuple[tuple[Any, ...], list[Any]]:
        """The arguments and inputs behind one output. Those of _foreach_add are in step."""
        if not self.name.startswith("_foreach_") or len(outputs) != len(self.args[0]):
            return self.args, self.read
        at = next(index for index, each in enumerate(outputs) if each is output)
        args = tuple(each[at : at + 1] if isinstance(each, list) else each for each in self.args)
        own = {id(each) for each in floats_in(args)}
        return args, [each for each in self.read if id(each) in own]

    def range_before(self, tensor: Any) -> Range:
        return self.before.get(id(tensor)) or range_of(tensor)

    def is_given_constant(self) -> bool:
        values = tree_flatten((self.args, self.kwargs))[0]
        return any(isinstance(each, float) and not math.isfinite(each) for each in values)

    def had_zero(self, value: Any) -> bool:
        if not isinstance(value, torch.Tensor):
            return bool(value == 0)
        if id(value) in self.before and id(value) not in self.copies:
            return 0 in self.before[id(value)]
        return bool((self.copies.get(id(value), value) == 0).any())

    def undefined_for(self, args: tuple[Any, ...]) -> str:
        """The reason, if the operation has no finite value for such arguments in any dtype."""
        flat = [each[0] if isinstance(each, list) and each else each for each in args]
        power = flat[1] if self.base == "pow" else -0.5
        if self.base in SINGULAR:
            return "other"
        if not isinstance(power, (int, float)):
            return ""
        if self.base in POLES and power < 0 and self.had_zero(flat[POLES[self.base]]):
            return "zero"
        takes_root = self.base in NOT_FOR_NEGATIVES and power % 1 != 0 and floats_in(flat[0])
        return "negative" if takes_root and self.range_before(flat[0]).low < 0 else ""

    def is_finite_in(self, dtype: Any, args: tuple[Any, ...]) -> bool:
        """Runs the operation again on copies, with `dtype` in place of float16."""
        if any(id(each) in self.before and id(each) not in self.copies for each in floats_in(args)):
            return False

        def widen(value: Any) -> Any:
            if not isinstance(value, torch.Tensor):
                return dtype if value is torch.float16 else value
            source = self.copies.get(id(value), value).detach()
            return source.to(dtype if source.dtype == torch.float16 else source.dtype, copy=True)

        is_random = torch.Tag.nondeterministic_seeded in self.operation.tags
        gpus = {each.device.index for each in floats_in(args) if each.is_cuda}
        try:
            wide_args, wide_kwargs = tree_map(widen, (args, self.kwargs))
            with torch.random.fork_rng(sorted(gpus), enabled=is_random):
                result = self.operation(*wide_args, **wide_kwargs)
            results = floats_in(wide_args[0] if result is None else result)
            return all(range_of(each).is_finite() for each in results)
        except RuntimeError:  # no memory, or no kernel for that dtype
            return False
