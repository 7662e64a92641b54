"""Reverse address translation in UALink and NVLink pods. docs/python.md is the manual."""

from . import _core
from ._arguments import settings
from ._core import Error, InputError, Workload
from ._experiments import estimate, run, search, sweep
from ._link_mmu import LinkMMU
from ._policy import Policy
from ._result import Result
from ._traces import compare_policies, replay

__version__: str = _core.version

#: The names of the numbers in a record's `outcome` and `op`.
OUTCOMES: tuple[str, ...] = tuple(_core.outcomes)
OPS: tuple[str, ...] = tuple(_core.ops)

__all__ = ["OPS", "OUTCOMES", "Error", "InputError", "LinkMMU", "Policy", "Result", "Workload", "compare_policies",
           "estimate", "replay", "run", "search", "settings", "sweep"]
