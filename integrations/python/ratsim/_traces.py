"""The calls that take a trace: a file, an array of NPAs, or columns by their names."""

import os
from collections.abc import Iterable, Mapping, Sequence
from typing import TYPE_CHECKING, Any, Union

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _core
from ._arguments import Path, PolicyClass, Settings, question
from ._result import Result

if TYPE_CHECKING:
    import pandas

Trace = Union[Path, ArrayLike, Mapping[str, ArrayLike], "pandas.DataFrame"]
_COLUMNS = ("npa", "cycle", "time_ns", "station", "src", "dst", "op", "bytes", "tenant")


def replay(trace: Trace, *, settings: Settings = None, preset: str | None = None, l1_policy: PolicyClass = None,
           l2_policy: PolicyClass = None, threads: int | None = None, per_gpu: bool = False, records: bool = False,
           report: bool = False, format: str = "", columns: Sequence[str] = (), addresses: range | None = None,
           reorder_window: int = 4096) -> Result:
    """Replays arrivals through Link MMUs alone. The records are in the order of the trace's rows."""
    asked = question(None, settings, preset, {}, l1_policy, l2_policy, threads)
    opened = _open(trace, format, columns, addresses, reorder_window)
    return Result(_core.replay(asked, opened, per_gpu, records, report))


def compare_policies(trace: Trace | None = None, *, workload: Path | _core.Workload | None = None,
                     policy: PolicyClass = None, entries: Iterable[int] | int = (32, 512), ways: int | None = None,
                     index: str = "modulo", per_station: bool = False, settings: Settings = None,
                     preset: str | None = None, format: str = "", columns: Sequence[str] = (),
                     addresses: range | None = None, reorder_window: int = 4096, **flags: object) -> Result:
    """Counts the misses of each stock policy, of `policy` and of Belady's bound, on a trace or a workload."""
    if (trace is None) == (workload is None):
        raise TypeError("compare_policies() takes either a trace or a workload")
    if trace is not None and flags:
        raise TypeError(f"compare_policies() takes no {next(iter(flags))} with a trace")
    if trace is None and (format or columns or addresses is not None):
        raise TypeError("compare_policies() takes format, columns and addresses only with a trace")
    opened = None if trace is None else _open(trace, format, columns, addresses, reorder_window)
    sizes = list(entries) if isinstance(entries, Iterable) else [entries]
    asked = question(workload, settings, preset, flags, policy)
    return Result(_core.compare_policies(asked, opened, sizes, ways, index, per_station))


def _open(trace: Trace, format: str, columns: Sequence[str], addresses: range | None, window: int) -> _core.Trace:
    if not isinstance(addresses, range | None):
        raise TypeError("addresses is a range, such as range(0x1000, 0x2000)")
    kept = None if addresses is None else f"{addresses.start}..{addresses.stop}"
    names = columns.split(",") if isinstance(columns, str) else list(columns)
    if isinstance(trace, (str, os.PathLike)):
        return _core.Trace(os.fspath(trace), {}, format, names, kept, window)
    if format or names:
        raise TypeError("format and columns are for a file")
    return _core.Trace(None, _arrays(trace), "", [], kept, window)


def _arrays(trace: Any) -> dict[str, NDArray[np.uint64]]:
    if isinstance(trace, Mapping) or hasattr(trace, "columns"):
        given = {str(name): np.asanyarray(trace[name]) for name in trace}
    else:
        array = np.asanyarray(trace)
        given = {name: array[name] for name in array.dtype.names} if array.dtype.names else {"npa": array}
    if "waited_for" in given:
        # These are the records of an earlier result.
        given = {"cycle": given["arrival"], **{name: given[name] for name in _COLUMNS if name in given}}
    for name in given:
        if name not in _COLUMNS:
            raise _core.InputError(f"the column {name!r} is not one of {', '.join(_COLUMNS)}")
    if "npa" not in given or {"cycle", "time_ns"} <= given.keys():
        raise _core.InputError("a trace has the column npa, and at most one of cycle and time_ns")
    for name, values in given.items():
        if values.ndim != 1 or values.shape != given["npa"].shape:
            raise _core.InputError(f"{name}: has the shape {values.shape}; each column is one list, as long as npa")
    return {name: _whole_numbers(name, values) for name, values in given.items()}


def _whole_numbers(name: str, values: NDArray[Any]) -> NDArray[np.uint64]:
    if np.any(getattr(values, "mask", False)):
        raise _core.InputError(f"{name}: has masked rows; leave them out of every column")
    if name == "op" and values.dtype.kind in "OSU":
        words, values = values.astype(str), np.full(values.shape, -1)
        for number, word in enumerate(_core.ops):
            values[words == word] = number
        _refuse_where(values < 0, name, words, f"is not one of {', '.join(_core.ops)}")
    if values.dtype.kind not in "iuf":
        raise _core.InputError(f"{name}: holds {values.dtype}, and not numbers")
    if values.dtype.kind != "u":
        _refuse_where(~(values >= 0), name, values, "is negative or missing")
    if values.dtype.kind == "f":
        exact = 2.0 ** (np.finfo(values.dtype).nmant + 1)
        _refuse_where(values >= exact, name, values, "may have lost digits; use an integer type")
    if name == "time_ns":
        _refuse_where(values > 2**60 // 1000, name, values, "is later than 13 days")
        values = np.rint(values.astype(float) * 1000) if values.dtype.kind == "f" else values.astype(np.uint64) * 1000
    elif values.dtype.kind == "f":
        _refuse_where(values != np.rint(values), name, values, "is a fraction")
    # A view spares the copy that a cast would make.
    return np.ascontiguousarray(values.view(np.uint64) if values.dtype == np.int64 else values, np.uint64)


def _refuse_where(faulty: NDArray[np.bool_], name: str, values: NDArray[Any], cause: str) -> None:
    if faulty.any():
        row = int(faulty.argmax())
        raise _core.InputError(f"row {row}: {name}: {values[row]} {cause}")
