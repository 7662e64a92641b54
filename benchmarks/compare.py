#!/usr/bin/env python3
"""Times the engine beside its two peers and beside itself, after checking that all give the same result."""

import argparse
import json
import statistics
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

MIB: int = 1 << 20


@dataclass(frozen=True)
class Case:
    gpus: int
    size: int
    workload: str = "alltoall"
    credits: str = ""


@dataclass(frozen=True)
class Run:
    case: Case
    program: str = "engine"
    way: str = ""

    def command(self, folder: Path) -> list[str]:
        words = [word for word in (self.case.workload, self.case.credits, self.way) if word not in ("alltoall", "") and self.program == "engine"]
        return [str(folder / f"bench_{self.program}"), str(self.case.gpus), str(self.case.size), *words]

    def __str__(self) -> str:
        return f"{self.case.workload}, {self.case.gpus} GPUs, {self.case.size / MIB:g} MiB{', unlimited credits' if self.case.credits else ''}: {self.program} {self.way}"


@dataclass(frozen=True)
class Sample:
    nanoseconds: float
    peak_mib: float


Samples = dict[Run, list[Sample]]

# The peers have no credits.
SMALL: Case = Case(16, 16 * MIB, credits="unlimited")
USUAL: Case = Case(64, 16 * MIB, credits="unlimited")
DEFAULT: Case = Case(64, 16 * MIB)
THRASHING: Case = Case(64, 128 * MIB)
LARGEST: Case = Case(1024, 16 * MIB)
IRREGULAR: list[Case] = [Case(64, 14 * MIB, "moe"), Case(64, 16 * MIB, "ring"), Case(64, MIB, "random"), Case(64, MIB, "chase")]


def all_ways(case: Case) -> list[Run]:
    return [Run(case, way=way) for way in ("", "threads=2", "own", "plain")]


def with_peers(case: Case) -> list[Run]:
    return [Run(case, "systemc"), Run(case, "queue"), *all_ways(case)]


def measure(folder: Path, runs: list[Run], rounds: int) -> Samples:
    """The runs take turns, so that a busy spell of the machine falls on all of them. A short one is made five times."""
    samples: Samples = {run: [] for run in runs}
    results: dict[Case, dict[str, int]] = {}
    for _ in range(rounds):
        for run in runs:
            for _ in range(5 if rounds > 1 and run.case in (SMALL, USUAL) and run.program in ("engine", "floor") else 1):
                result = json.loads(subprocess.run(run.command(folder), check=True, stdout=subprocess.PIPE).stdout)
                samples[run].append(Sample(1e9 * result.pop("wall_seconds") / result["requests"], result.pop("peak_kib") / 1024))
                del result["cpu_seconds"]
                if run.program != "floor" and results.setdefault(run.case, result) != result:
                    sys.exit(f"{run} gives {result}, but the first run {results[run.case]}")
    return samples


def report(samples: Samples) -> None:
    cost = {run: statistics.median(sample.nanoseconds for sample in taken) for run, taken in samples.items()}
    print(f"{'':66}ns a request (least to most)   peak MiB")
    for run, taken in samples.items():
        spread = f"({min(sample.nanoseconds for sample in taken):.1f} to {max(sample.nanoseconds for sample in taken):.1f})"
        print(f"{run!s:66}{cost[run]:8.1f} {spread:22}{max(sample.peak_mib for sample in taken):8.1f}")
    for case in (SMALL, USUAL):
        print(f"Engine over SystemC, {case.gpus} GPUs: {cost[Run(case, 'systemc')] / cost[Run(case)]:.1f}x")
    print(f"Engine on default settings over SystemC, 64 GPUs: {cost[Run(USUAL, 'systemc')] / cost[Run(DEFAULT)]:.1f}x")
    for case in (DEFAULT, THRASHING):
        print(f"Two threads over one, {case.size // MIB} MiB: {cost[Run(case)] / cost[Run(case, way='threads=2')]:.2f}x")
    print(f"A request at 1,024 GPUs over one at 64: {cost[Run(LARGEST)] / cost[Run(DEFAULT)]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the benchmark programs are")
    parser.add_argument("--rounds", type=int, default=5, help="turns of each program; the median is given")
    parser.add_argument("--check", action="store_true", help="only compare results, on small cases")
    arguments = parser.parse_args()
    if arguments.check:
        measure(arguments.folder, [run for case in [(16, MIB), (6, 6 * 100_001), (8, 16 * MIB)] for run in with_peers(Case(*case, credits="unlimited"))], 1)
        print("The engine and both peers agree.")
        return
    runs = [*with_peers(SMALL), *with_peers(USUAL), Run(USUAL, "floor"), *(run for case in [DEFAULT, THRASHING, LARGEST, *IRREGULAR] for run in all_ways(case)),
            Run(Case(16, 64 * MIB)), Run(Case(16, 640 * MIB))]
    report(measure(arguments.folder, runs, arguments.rounds))


if __name__ == "__main__":
    main()
