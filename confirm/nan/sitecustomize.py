"""Loads cutriage's NaN probe into a job that `cutriage confirm` reruns.

Python imports this as it starts, since its folder leads PYTHONPATH. Nothing more is loaded until
the job imports torch. Any Python 3 may run this file.
"""

import importlib
import importlib.machinery
import importlib.util
import os
import sys


class TorchFinder:
    """Has the probe installed as soon as torch has been imported."""

    is_searching = False

    def find_spec(
        self, name: str, path: object = None, target: object = None
    ) -> "importlib.machinery.ModuleSpec | None":
        if name != "torch" or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec is None or not isinstance(spec.loader, importlib.machinery.SourceFileLoader):
            return spec
        execute = spec.loader.exec_module

        def execute_and_probe(module: object) -> None:
            execute(module)  # type: ignore[arg-type]
            try:
                importlib.import_module("cutriage_nan_torch").install()
            except Exception as error:
                record.note("It does not work with this PyTorch: " + repr(error))

        spec.loader.exec_module = execute_and_probe  # type: ignore[method-assign]
        return spec


def run_other_sitecustomize() -> None:
    """Runs the file that this one hides, and leaves it in sys.modules in this one's place."""
    here = os.path.dirname(__file__)  # noqa: PTH120
    elsewhere = [each for each in sys.path if each != here]
    spec = importlib.machinery.PathFinder.find_spec("sitecustomize", elsewhere)
    if spec is not None and spec.loader is not None:
        sys.modules["sitecustomize"] = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(sys.modules["sitecustomize"])


if sys.version_info >= (3, 8):  # noqa: UP036
    record = importlib.import_module("cutriage_nan_record")
    importlib.import_module("cutriage_nan_jax").install()
    sys.meta_path.insert(0, TorchFinder())
run_other_sitecustomize()
