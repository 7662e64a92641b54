"""The calls that take a workload. Their further keywords are the program's flags, such as `gpus` and `layout`."""

import os
from collections.abc import Iterable, Mapping
from typing import Any

from . import _core
from ._arguments import Path, PolicyClass, Settings, as_text, config_of, question
from ._result import Result

#: For each key, its values, or a range as `--vary` takes it.
Axes = Mapping[str, Iterable[Any] | str]


def run(workload: Path | _core.Workload = "alltoall", *, settings: Settings = None, preset: str | None = None,
        l1_policy: PolicyClass = None, l2_policy: PolicyClass = None, threads: int | None = None,
        explain: bool = False, per_gpu: bool = False, records: bool = False, report: bool = False,
        **flags: object) -> Result:
    """Simulates a pod, with translation and without. The workload is a generator's name, a file or a graph."""
    _refuse_flags(flags, "run", ["method", "draw"])
    asked = question(workload, settings, preset, flags, l1_policy, l2_policy, threads)
    return Result(_core.run(asked, explain, per_gpu, records, report))


def estimate(workload: str = "alltoall", *, settings: Settings = None, preset: str | None = None,
             **flags: object) -> Result:
    """Answers the same question in closed form."""
    _refuse_flags(flags, "estimate", ["method", "iterations", "warmup", "seeds", "redraw"])
    return Result(_core.estimate(question(workload, settings, preset, flags)))


def sweep(workload: Path | _core.Workload = "alltoall", *, vary: Axes, settings: Settings = None,
          preset: str | None = None, l1_policy: PolicyClass = None, l2_policy: PolicyClass = None,
          threads: int | None = None, folder: Path | None = None, **flags: object) -> Result:
    """Runs every combination. A point that fails has its cause in the table's `error`, and the others go on."""
    asked = question(workload, settings, preset, flags, l1_policy, l2_policy, threads)
    axes = _axes(vary, settings, preset, flags)
    return Result(_core.sweep(asked, axes, None if folder is None else os.fspath(folder)))


def search(workload: Path | _core.Workload = "alltoall", *, vary: Axes, max_slowdown: float, minimise: str = "area",
           conditions: Axes | None = None, settings: Settings = None, preset: str | None = None,
           l1_policy: PolicyClass = None, l2_policy: PolicyClass = None, threads: int | None = None,
           folder: Path | None = None, **flags: object) -> Result:
    """Finds the cheapest Link MMU within the bound, at every combination of `conditions`."""
    asked = question(workload, settings, preset, flags, l1_policy, l2_policy, threads)
    conditions = conditions or {}
    axes = _axes(vary, settings, preset, flags) + _axes(conditions, settings, preset, flags)
    where = None if folder is None else os.fspath(folder)
    return Result(_core.search(asked, axes, where, max_slowdown, minimise, list(conditions)))


def _refuse_flags(flags: Mapping[str, object], call: str, names: list[str]) -> None:
    for name in names:
        if name in flags:
            raise TypeError(f"{call}() takes no {name}")


def _axes(vary: Axes, settings: Settings, preset: str | None,
          flags: Mapping[str, object]) -> list[tuple[str, list[str]]]:
    axes = {}
    for key, values in vary.items():
        if (preset if key == "preset" else flags.get(key)) is not None:
            raise _core.InputError(f"{key}: is varied, and also given by another argument")
        axes[key] = _core.axis_values(key, values) if isinstance(values, str) else [as_text(each) for each in values]
    # A preset would otherwise win over a value that is given, but is the default.
    usual = _dotted(None, None)
    for name in axes.get("preset", []):
        alone = _dotted(None, name)
        for key, value in _dotted(settings, name).items():
            if value == usual.get(key) != alone.get(key):
                axes.setdefault(key, [as_text(value)])
    return list(axes.items())


def _dotted(settings: Settings, preset: str | None) -> dict[str, object]:
    groups = config_of(settings, preset).to_dict().items()
    return {f"{name}.{key}": value for name, group in groups if isinstance(group, dict) for key, value in group.items()}
