"""Times a replay of ten million requests from NumPy arrays beside the program. Argument: the ratsim program."""

import json
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas
import ratsim

REQUESTS = 10_000_000


def quickest(action: Callable[[], Any]) -> tuple[float, Any]:
    seconds = []
    for _ in range(3):
        start = time.perf_counter()
        result = action()
        seconds.append(time.perf_counter() - start)
    return min(seconds), result


def compare(name: str, npas: Any, program: str, folder: Path) -> None:
    trace = {"npa": npas, "cycle": np.arange(REQUESTS) * 2}
    pandas.DataFrame(trace).to_csv(folder / "trace.csv", index=False)
    subprocess.check_call([program, "convert", folder / "trace.csv", folder / "trace.bin", "--to", "binary"])
    ours, result = quickest(lambda: ratsim.replay(trace))
    theirs, printed = quickest(lambda: subprocess.check_output([program, "replay", folder / "trace.bin", "--json"]))
    if dict(result) != json.loads(printed):
        sys.exit(f"{name}: Python and the program disagree")
    print(f"{name:28}{ours:8.2f} s{theirs:8.2f} s{ours / theirs:8.2f}")


def main() -> None:
    print(f"{'Ten million requests':28}{'Python':>10}{'Program':>10}{'Ratio':>8}")
    with tempfile.TemporaryDirectory() as folder:
        compare("A stream, hits in the L1", np.arange(REQUESTS) * 256, sys.argv[1], Path(folder))
        scattered = np.random.default_rng(1).integers(0, 128 << 20, REQUESTS)
        compare("Scattered, hits in the L2", scattered, sys.argv[1], Path(folder))


if __name__ == "__main__":
    main()
