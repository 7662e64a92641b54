#!/usr/bin/env python3
"""Times the engine beside its two peers, the first release and itself. All but the release must give the same result."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, replace
from pathlib import Path

KIB: int = 1 << 10
MIB: int = 1 << 20
PEERS: tuple[str, ...] = ("systemc", "queue")
WAYS: tuple[str, ...] = ("threads=2", "own", "plain")


@dataclass(frozen=True)
class Case:
    gpus: int
    size: int
    workload: str = "alltoall"
    credits: str = ""

    def arguments(self) -> list[str]:
        return [str(self.gpus), str(self.size), *(word for word in (*self.workload.split(), self.credits) if word not in ("alltoall", ""))]

    def __str__(self) -> str:
        return f"{self.workload}, {self.gpus} GPUs, {self.size / MIB:g} MiB{self.credits and ', '}{self.credits}"


@dataclass(frozen=True)
class Run:
    case: Case
    program: str = "engine"
    way: str = ""

    def command(self, folder: Path, exported: dict[Case, Path]) -> list[str]:
        program = str(folder / f"bench_{self.program}")
        if self.program in PEERS:
            return [program, str(exported[self.case])]
        return [program, *self.case.arguments()[:2 if self.program == "floor" else None], *self.way.split()]

    def __str__(self) -> str:
        return f"{self.case}: {self.program} {self.way}"


@dataclass(frozen=True)
class Sample:
    nanoseconds: float
    peak_mib: float


Samples = dict[Run, list[Sample]]
Results = dict[Case, dict[str, int]]

HEADLINE: dict[str, Case] = {
    "alltoall": Case(64, 16 * MIB),
    "moe": Case(64, 14 * MIB, "moe"),
    "random": Case(64, MIB, "random"),
    "chase": Case(64, MIB, "chase"),
    "replay": Case(64, MIB, "random replay"),
    "scattered": Case(16, 32 * MIB, "scattered"),
}
DEFAULT: Case = HEADLINE["alltoall"]
SMALL: Case = Case(16, 16 * MIB)
UNLIMITED: Case = Case(64, 16 * MIB, credits="unlimited")
THRASHING: Case = Case(64, 128 * MIB)
LARGEST: Case = Case(1024, 16 * MIB)

# The check makes sure that the credits of these run out.
SHORT_OF_CREDITS: list[Case] = [
    Case(16, 4 * MIB),
    Case(6, 6 * 100_001, credits="credits=8"),
    Case(8, MIB, "moe", "credits=64"),
    Case(8, MIB // 2, "moe both", "credits=8"),
    Case(8, MIB, "ring", "credits=8"),
    Case(8, 256 * KIB, "random", "credits=4"),
    Case(16, 64 * KIB, "chase", "credits=1"),
]
OTHER_CHECKS: list[Case] = [Case(16, MIB, credits="unlimited"), Case(8, MIB, "random replay"), Case(4, 4 * MIB, "scattered")]


def all_ways(case: Case) -> list[Run]:
    is_trace = case.workload.endswith(("replay", "scattered"))
    return [Run(case), *(Run(case, way=way) for way in WAYS if not is_trace)]


def with_peers(case: Case) -> list[Run]:
    return [*(Run(case, peer) for peer in PEERS), *all_ways(case)]


def with_release(case: Case) -> list[Run]:
    """The release runs just before the engine, as the machine's speed drifts within seconds."""
    return [*(Run(case, peer) for peer in PEERS), Run(case, "release"), *all_ways(case)]


ROWS: dict[str, list[Run]] = {
    **{name: with_release(case) for name, case in HEADLINE.items()},
    "small": with_peers(SMALL),
    "unlimited": [*with_peers(UNLIMITED), Run(UNLIMITED, "floor")],
    "thrashing": all_ways(THRASHING),
    "largest": all_ways(LARGEST),
    "ring": all_ways(Case(64, 16 * MIB, "ring")),
    "memory": [Run(Case(16, 64 * MIB)), Run(Case(16, 640 * MIB))],
}


def export(folder: Path, cases: set[Case], scratch: Path) -> dict[Case, Path]:
    """Has the engine write each case as the file that the peers read."""
    paths = {case: scratch / f"{number}.txt" for number, case in enumerate(cases)}
    for case, path in paths.items():
        with path.open("wb") as file:
            subprocess.run(Run(case, way="export").command(folder, {}), check=True, stdout=file)
    return paths


def measure(folder: Path, runs: list[Run], rounds: int) -> tuple[Samples, Results]:
    """The runs take turns, so that a busy spell of the machine falls on all of them. A short one is made five times."""
    samples: Samples = {run: [] for run in runs}
    results: Results = {}
    with tempfile.TemporaryDirectory() as scratch:
        exported = export(folder, {run.case for run in runs if run.program in PEERS}, Path(scratch))
        for _ in range(rounds):
            for run in runs:
                for _ in range(5 if rounds > 1 and run.case in (SMALL, DEFAULT, UNLIMITED) and run.program not in PEERS else 1):
                    result = json.loads(subprocess.run(run.command(folder, exported), check=True, stdout=subprocess.PIPE).stdout)
                    samples[run].append(Sample(1e9 * result.pop("wall_seconds") / result["requests"], result.pop("peak_kib") / 1024))
                    del result["cpu_seconds"]
                    # The release kept no order within a region, so its results may differ a little.
                    if run.program not in ("floor", "release") and results.setdefault(run.case, result) != result:
                        sys.exit(f"{run} gives {result}, but the first run {results[run.case]}")
    return samples, results


def check(folder: Path) -> None:
    ample = {case: replace(case, credits="unlimited") for case in SHORT_OF_CREDITS}
    runs = [*(run for case in SHORT_OF_CREDITS + OTHER_CHECKS for run in with_peers(case)), *map(Run, ample.values())]
    _, results = measure(folder, runs, 1)
    for case in SHORT_OF_CREDITS:
        if results[case] == results[ample[case]]:
            sys.exit(f"{case} gives the same with unlimited credits, so it does not test them")
    print("The engine and both peers agree.")


def report_headline(cost: dict[Run, float]) -> None:
    cases = [case for case in HEADLINE.values() if Run(case) in cost]
    if cases:
        print(f"\n{'ns a request':34}{'engine':>10}{'release':>10}{'SystemC':>10}{'queue':>10}{'release / engine':>19}{'SystemC / engine':>19}")
    for case in cases:
        engine, release, systemc, queue = (cost.get(Run(case, program)) for program in ("engine", "release", *PEERS))
        times = "".join(f"{f'{time:.1f}' if time else '-':>10}" for time in (engine, release, systemc, queue))
        ratios = "".join(f"{f'{time / cost[Run(case)]:.2f}x' if time else '-':>19}" for time in (release, systemc))
        print(f"{case!s:34}{times}{ratios}")


def report(samples: Samples) -> None:
    cost = {run: statistics.median(sample.nanoseconds for sample in taken) for run, taken in samples.items()}
    print(f"{'':66}ns a request (least to most)   peak MiB")
    for run, taken in samples.items():
        spread = f"({min(sample.nanoseconds for sample in taken):.1f} to {max(sample.nanoseconds for sample in taken):.1f})"
        print(f"{run!s:66}{cost[run]:8.1f} {spread:22}{max(sample.peak_mib for sample in taken):8.1f}")
    report_headline(cost)
    print()
    ratios = [*((f"SystemC over the engine, {case}", Run(case, "systemc"), Run(case)) for case in (SMALL, UNLIMITED)),
              *((f"Two threads over one, {run.case}", Run(run.case), run) for run in cost if run.way == "threads=2"),
              ("A request at 1,024 GPUs over one at 16", Run(LARGEST), Run(SMALL))]
    for title, above, below in ratios:
        if above in cost and below in cost:
            print(f"{title}: {cost[above] / cost[below]:.2f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="where the benchmark programs are")
    parser.add_argument("--rounds", type=int, default=5, help="turns of each program; the median is given")
    parser.add_argument("--rows", nargs="+", choices=list(ROWS), default=list(ROWS), metavar="ROW", help="only these of %(choices)s")
    rivals = ["release", *PEERS, "floor", *WAYS]
    parser.add_argument("--beside", nargs="*", choices=rivals, default=rivals, metavar="RIVAL", help="run only these beside the engine: %(choices)s")
    parser.add_argument("--check", action="store_true", help="only compare results, on small cases")
    arguments = parser.parse_args()
    if arguments.check:
        check(arguments.folder)
        return
    chosen = {"engine", *arguments.beside}
    if "release" in chosen and not (arguments.folder / "bench_release").exists():
        print("There is no bench_release, so the release is left out.", file=sys.stderr)
        chosen.remove("release")
    runs = [run for row in arguments.rows for run in ROWS[row] if (run.way or run.program) in chosen]
    report(measure(arguments.folder, runs, arguments.rounds)[0])


if __name__ == "__main__":
    main()
