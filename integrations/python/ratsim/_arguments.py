"""Turns Python's values into what the compiled module takes."""

import json
import math
import os
from collections.abc import Mapping
from typing import Any

import numpy as np

from . import _core
from ._policy import Policy

Path = str | os.PathLike[str]
#: A dictionary, with dotted keys or nested, or the path of a settings file.
Settings = Mapping[str, Any] | Path | None
PolicyClass = type[Policy] | None


def plain(value: object) -> object:
    """A value as JSON can hold it, also if it came out of a table."""
    if isinstance(value, (np.generic, np.ndarray)):
        return plain(value.tolist())
    if isinstance(value, Mapping):
        return {str(key): plain(inner) for key, inner in value.items()}
    if isinstance(value, (list, tuple, range)):
        return [plain(inner) for inner in value]
    if isinstance(value, float) and not math.isfinite(value):
        return "unlimited" if value == math.inf else str(value)
    if isinstance(value, float) and value.is_integer():
        return int(value)
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def as_text(value: object) -> str:
    """A value as the command line would give it."""
    value = plain(value)
    return value if isinstance(value, str) else json.dumps(value)


def config_of(given: Settings, preset: str | None) -> _core.Config:
    if given is None or isinstance(given, Mapping):
        return _core.Config(preset, None, json.dumps(plain(given or {})))
    return _core.Config(preset, os.fspath(given), "{}")


def settings(changes: Settings = None, *, preset: str | None = None) -> dict[str, Any]:
    """Every setting, as `ratsim config` prints them."""
    return config_of(changes, preset).to_dict()


def question(workload: Path | _core.Workload | None, given: Settings, preset: str | None, keys: Mapping[str, object],
             l1_policy: PolicyClass = None, l2_policy: PolicyClass = None,
             threads: int | None = None) -> _core.Question:
    for policy in (l1_policy, l2_policy):
        if policy is not None and not (isinstance(policy, type) and issubclass(policy, Policy)):
            raise TypeError(f"a policy is a subclass of ratsim.Policy, and {policy!r} is not; a stock one is a setting")
    graph = workload if isinstance(workload, _core.Workload) else None
    texts = {key: as_text(value) for key, value in keys.items() if value is not None}
    for key in keys:
        if "." in key:
            raise _core.InputError(f"{key}: a setting belongs in the dictionary `settings`")
    if workload is not None:
        texts["workload"] = "Workload" if isinstance(workload, _core.Workload) else os.fspath(workload)
    return _core.Question(config_of(given, preset), texts, graph, l1_policy, l2_policy, threads)
