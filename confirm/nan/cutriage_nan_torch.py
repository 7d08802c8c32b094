"""Traces a PyTorch job's bad loss or weight back to the operation that began it.

Healthy jobs make infinities too: masks are -inf, and GradScaler overflows on purpose. So each
tensor that is not finite only inherits an origin from its inputs, and that origin is reported once
it reaches a loss, a weight, or a check that the job makes itself.
"""

from __future__ import annotations

import contextlib
import functools
import math
import os
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any

import cutriage_nan_record as record
import torch
from cutriage_nan_calls import Call, Range, describe, dtype_of, floats_in, range_of
from cutriage_nan_places import ForwardPlaces, current_place
from cutriage_nan_record import Origin
from torch.optim.optimizer import register_optimizer_step_post_hook
from torch.utils._python_dispatch import TorchDispatchMode

UNINITIALIZED = {"empty", "empty_like", "empty_strided", "new_empty", "new_empty_strided"}
RESHAPING = {"resize_", "resize_as_", "set_", "_unsafe_view", "record_stream"}
# How a job looks for NaN. isfinite is made of eq and ne.
CHECKS = {"_local_scalar_dense", "isnan", "isinf", "eq", "ne"}
UNSCALING = "_amp_foreach_non_finite_check_and_unscale_"
# Half of float16's smallest value.
ROUNDS_TO_ZERO = 2.0**-25


class Tracer:
    def __init__(self) -> None:
        self.origins: Any = weakref.WeakKeyDictionary()  # by storage, which views share
        self.uninitialized: Any = weakref.WeakSet()
        self.forward_places = ForwardPlaces()
        self.has_optimizer = self.has_scaler = False
        self.steps = self.passes = 0
        self.is_before_update = False  # after a backward pass
        self.is_certain = False  # what is reported has reached a loss or a weight

    def end_step(self) -> None:
        self.steps += self.is_before_update
        self.is_before_update = False

    def new_origin(self, call: Call, reason: str, tensor: Any) -> Origin:
        node = torch._C._current_autograd_node()
        place = current_place() if node is None else self.forward_places.of(node)
        origin = Origin(call.name, reason, "forward", dtype_of(tensor), place.module_name())
        origin.file, origin.line, origin.library_line = place.file, place.line, place.library_line
        # With no optimizer, each backward pass ends a step.
        origin.step = self.steps if self.has_optimizer else self.passes - (node is not None)
        if node is not None:
            origin.operation += f" in {node.name()}"
            origin.phase = "backward"
        elif place.optimizer is not None:
            origin.phase = "optimizer"
            origin.step = max(self.steps - (not self.is_before_update), 0)
            epsilons = [group.get("eps") for group in place.optimizer().param_groups]
            is_lost = any(isinstance(each, float) and each <= ROUNDS_TO_ZERO for each in epsilons)
            if reason == "zero" and tensor.dtype == torch.float16 and is_lost:
                origin.reason = "epsilon"
        return origin

    def origin_of_input(self, call: Call, tensor: Any, span: Range) -> Origin:
        storage = tensor.untyped_storage()
        if storage not in self.origins:
            # Custom kernels and collectives write unseen.
            is_computed = tensor.requires_grad or storage in self.uninitialized
            reason = "unseen" if is_computed else "mask" if span.could_be_mask() else "data"
            origin = self.new_origin(call, reason, tensor)
            if origin.phase != "forward":
                origin.reason = "unseen"
            origin.inputs = [describe(tensor, span)]
            self.origins[storage] = origin
        found: Origin = self.origins[storage]
        return found

    def inherited(self, call: Call, inputs: list[tuple[Any, Range]]) -> Origin | None:
        bad = [
            (self.origin_of_input(call, t, span), span)
            for t, span in inputs
            if not span.is_finite()
        ]
        # A mask may also be computed, as the logarithm of ones and zeros.
        bad.sort(key=lambda each: (each[0].reason == "mask", each[1].could_be_mask(), each[0].time))
        return bad[0][0] if bad else None

    def origin_of_output(self, call: Call, output: Any, span: Range, outputs: list[Any]) -> Origin:
        args, tensors = call.narrow_to(output, outputs)
        inputs = [(each, call.range_before(each)) for each in tensors]
        earlier = self.inherited(call, inputs)
        is_nan = math.isnan(span.low)
        if earlier is not None and (earlier.reason != "mask" or not is_nan):
            return earlier
        finite_in = []
        if earlier is not None:
            reason = "masked"
        elif call.is_given_constant():
            reason = "data" if is_nan else "mask"
        else:
            reason = call.undefined_for(args)
        # A product may overflow beside a mask, within one operation.
        if reason in ("", "masked") and output.dtype == torch.float16:
            wider = {"bfloat16": torch.bfloat16, "float32": torch.float32}
            finite_in = [name for name, dtype in wider.items() if call.is_finite_in(dtype, args)]
        reason = "range" if finite_in else reason or ("other" if is_nan else "overflow")
        origin = self.new_origin(call, reason, output)
        origin.inputs, origin.finite_in = [describe(*each) for each in inputs[:4]], finite_in
        return origin

    def suspect(self, call: Call) -> None:
        """The job has looked at these values, or has raised for them, and may end for that."""
        origin = self.inherited(call, [(each, call.range_before(each)) for each in call.read])
        if origin is None or origin.reason == "mask" or self.is_certain:
            return
        if not (self.has_scaler and origin.phase == "backward"):
            record.report(origin)

    def blame(self, tensors: list[Any]) -> bool:
        """Returns whether any of these losses or weights is bad."""
        known = [(each, self.origins.get(each.untyped_storage())) for each in tensors]
        bad = [origin for each, origin in known if origin and not range_of(each).is_finite()]
        if bad and not self.is_certain:
            self.is_certain = True
            record.report(min(bad, key=lambda each: each.time))
        return bool(bad)

    def follow(self, call: Call, result: Any) -> None:
        if call.name in CHECKS:
            self.suspect(call)
        elif call.name == "_amp_update_scale_":
            self.end_step()
        elif call.name == UNSCALING:
            self.has_scaler = True
            if call.args[2].item() >= 1:  # the scale is down to 1, so it explains no overflow
                self.blame(floats_in(call.args[0]))
            return
        outputs = list({id(each): each for each in floats_in(result) + call.written}.values())
        spans = [(each, range_of(each)) for each in outputs]
        found = [
            (each.untyped_storage(), self.origin_of_output(call, each, span, outputs))
            for each, span in spans
            if not span.is_finite()
        ]
        for each, span in spans:
            storage = each.untyped_storage()
            if span.is_finite() and each.numel() * each.element_size() == storage.nbytes():
                self.origins.pop(storage, None)
        self.origins.update(found)

    def before_backward(self, losses: Any) -> None:
        self.passes += 1
        self.is_before_update = True
        tensors = floats_in(losses)
        # A job may skip a bad batch, and go on. Under a scaler, gradients go bad by themselves.
        stands = self.has_scaler and record.reported and record.reported.phase == "backward"
        if tensors and not self.blame(tensors) and not stands:
            self.is_certain = False
            record.report(None)

    def after_update(self, optimizer: Any) -> None:
        self.blame(floats_in([group["params"] for group in optimizer.param_groups]))
        self.end_step()


class Probe(TorchDispatchMode):
    supports_higher_order_operators = True

    def __init__(self) -> None:
        super().__init__()
        self.tracer = Tracer()
        self.pid = os.getpid()  # a forked loader worker inherits the mode
        self.thread = threading.local()

    @classmethod
    def _should_skip_dynamo(cls) -> bool:
        return False

    @contextlib.contextmanager
    def inspecting(self) -> Iterator[None]:
        """The probe's own operations are not probed, and its errors never reach the job."""
        self.thread.is_inspecting = True
        try:
            yield
        except Exception as error:
            record.note(f"It could not check some operations ({type(error).__name__}).")
        finally:
            self.thread.is_inspecting = False

    def may_look(self) -> bool:
        if os.getpid() != self.pid or getattr(self.thread, "is_inspecting", False):
            return False
        if torch.cuda.is_initialized() and torch.cuda.is_current_stream_capturing():
            record.note("It cannot see inside CUDA graphs.")
            return False
        return True

    def __torch_dispatch__(
        self, func: Any, types: Any, args: tuple[Any, ...] = (), kwargs: Any = None
    ) -> Any:
        kwargs = kwargs or {}
        if any(each.__name__ in ("DTensor", "AsyncCollectiveTensor") for each in types):
            return NotImplemented  # it comes back as operations on the local tensors
        # A collective's result is not there yet when it returns.
        if not hasattr(func, "overloadpacket") or "c10d" in func.namespace or not self.may_look():
            return func(*args, **kwargs)
        name, call = func.overloadpacket.__name__, None
        with self.inspecting():
            if torch._C._current_autograd_node() is None:
                self.tracer.forward_places.remember()
            if not (func.is_view or name in UNINITIALIZED or name in RESHAPING):
                call = Call(func, args, kwargs)
        try:
            result = func(*args, **kwargs)
        except Exception:
            with self.inspecting():
                if call is not None:
                    self.tracer.suspect(call)
            raise
        with self.inspecting():
            if call is not None:
                self.tracer.follow(call, result)
            elif name in UNINITIALIZED:
                self.tracer.uninitialized.update(t.untyped_storage() for t in floats_in(result))
        return result

    def precede(self, owner: Any, name: str, action: Callable[..., None]) -> None:
        original = getattr(owner, name)

        @functools.wraps(original)
        def preceded(*args: Any, **kwargs: Any) -> Any:
            if self.may_look():
                with self.inspecting():
                    action(*args, **kwargs)
            return original(*args, **kwargs)

        setattr(owner, name, preceded)


def turn_compiler_off(*args: Any, **kwargs: Any) -> None:
    record.note("It turned torch.compile off, so that run used other kernels than the job does.")
    torch.compiler.set_stance("force_eager")


def install() -> None:
    probe = Probe()
    tracer = probe.tracer

    def before_backward(tensors: Any, grad_tensors: Any = None, *args: Any, **kwargs: Any) -> None:
        # Checkpointing and pipelines call it too, for tensors that are no losses.
        if grad_tensors is None:
            tracer.before_backward(tensors)

    def after_update(optimizer: Any, args: Any, kwargs: Any) -> None:
        if probe.may_look():
            with probe.inspecting():
                tracer.after_update(optimizer)

    def on_optimizer(*args: Any, **kwargs: Any) -> None:
        tracer.has_optimizer = True

    probe.precede(torch.autograd, "backward", before_backward)
    probe.precede(torch.optim.Optimizer, "__init__", on_optimizer)
    probe.precede(torch, "compile", turn_compiler_off)
    register_optimizer_step_post_hook(after_update)
    probe.__enter__()
    record.save()
