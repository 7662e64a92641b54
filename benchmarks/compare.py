#!/usr/bin/env python3
"""Times the engine beside its two peers, after checking that all three give the same result."""

import argparse
import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

MIB: int = 1 << 20
PROGRAMS: dict[str, str] = {"engine": "bench_engine", "SystemC": "bench_systemc", "queue": "bench_queue"}


@dataclass(frozen=True)
class Sample:
    result: dict[str, int]
    cpu_seconds: float
    peak_mib: float


def measure(folder: Path, name: str, gpus: int, size: int) -> Sample:
    command = [str(folder / PROGRAMS[name]), str(gpus), str(size)]
    result = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return Sample(cpu_seconds=result.pop("cpu_seconds"), peak_mib=result.pop("peak_kib") / 1024, result=result)


def compare(folder: Path, gpus: int, size: int, rounds: int) -> dict[str, list[Sample]]:
    """The programs take turns, so that a busy spell of the machine falls on all of them."""
    samples: dict[str, list[Sample]] = {name: [] for name in PROGRAMS}
    for _ in range(rounds):
        for name, taken in samples.items():
            taken.append(measure(folder, name, gpus, size))
            if taken[-1].result != samples["engine"][0].result:
                sys.exit(f"{name} gives {taken[-1].result}, but the engine {samples['engine'][0].result}")
    return samples


def rates(samples: list[Sample]) -> list[float]:
    return [sample.result["requests"] / sample.cpu_seconds / 1e6 for sample in samples]


def report(samples: dict[str, list[Sample]]) -> None:
    median = {name: statistics.median(rates(taken)) for name, taken in samples.items()}
    for name, taken in samples.items():
        spread = f"({min(rates(taken)):.2f} to {max(rates(taken)):.2f})"
        peak = max(sample.peak_mib for sample in taken)
        print(f"  {name:<8}{median[name]:7.2f} M requests per CPU second {spread:<18}{peak:7.1f} MiB peak")
    print(f"  engine / SystemC {median['engine'] / median['SystemC']:.1f}x,"
          f" queue / SystemC {median['queue'] / median['SystemC']:.2f}x", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the benchmark programs are")
    parser.add_argument("--rounds", type=int, default=7, help="runs of each program; the median is given")
    parser.add_argument("--check", action="store_true", help="only compare results, on small cases")
    arguments = parser.parse_args()
    if arguments.check:
        for gpus, size in [(16, MIB), (6, 6 * 100_001), (8, 16 * MIB)]:
            compare(arguments.folder, gpus, size, 1)
        print("The engine and both peers agree.")
        return
    for gpus in (16, 64):
        print(f"All-to-All, {gpus} GPUs, 16 MiB")
        report(compare(arguments.folder, gpus, 16 * MIB, arguments.rounds))
    print("The engine alone")
    for gpus, mebibytes in [(16, 64), (16, 640), (64, 128)]:
        sample = measure(arguments.folder, "engine", gpus, mebibytes * MIB)
        print(f"  {gpus} GPUs, {mebibytes:3} MiB {rates([sample])[0]:7.2f} M requests per CPU second"
              f"{sample.peak_mib:7.1f} MiB peak")


if __name__ == "__main__":
    main()
