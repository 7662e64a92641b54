"""The adapter in a real gem5. Arguments: a gem5 that was built with it, and the ratsim program."""

import csv
import json
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from timing_cases import timing_cases

GEM5, RATSIM = sys.argv[1:3]
SYSTEM = Path(__file__).with_name("gem5_system.py")
MOVED = "mmu.map=[0x0:0x1000000:8MiB]"


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(start, numbers):
    body = start + b"".join(varint(field << 3) + varint(value) for field, value in numbers.items())
    return varint(len(body)) + body


def packet_trace(arrivals):
    """Writes of one byte."""
    header = message(b"\x0a\x01t", {3: 10**12})
    return b"gem5" + header + b"".join(message(b"", {1: time, 2: 4, 3: npa, 4: 1}) for time, npa in arrivals)


class Gem5(unittest.TestCase):
    def setUp(self):
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name)

    def gem5(self, **job):
        return subprocess.run([GEM5, "-d", self.folder, SYSTEM, json.dumps(job)], capture_output=True, text=True,
                              timeout=60)

    def statistics(self):
        lines = (line.split() for line in (self.folder / "stats.txt").read_text().splitlines())
        return {words[0].removeprefix("system.mmu."): float(words[1]) for words in lines if len(words) > 1
                and words[0].startswith("system.mmu.")}

    def at_the_memory(self):
        text = subprocess.check_output([RATSIM, "convert", self.folder / "memory.trc", "-", "--to", "text"], text=True)
        rows = csv.DictReader(line for line in text.splitlines() if not line.startswith("#"))
        return sorted((round(1000 * float(row["time_ns"])), int(row["npa"], 0)) for row in rows)

    def test_requests_reach_the_memory_in_the_cycles_of_the_timing_cases(self):
        for case in timing_cases():
            with self.subTest(case.settings.stem):
                traces = [self.folder / f"{station}.trc" for station in case.arrivals]
                for path, arrivals in zip(traces, case.arrivals.values()):
                    path.write_bytes(packet_trace(arrivals))
                done = self.gem5(traces=list(map(str, traces)),
                                 mmu={"config": str(case.settings), "stations": list(case.arrivals)})
                self.assertEqual(done.returncode, 0, done.stderr)
                self.assertEqual(self.at_the_memory(), sorted((time, npa) for time, _, npa in case.expected))
                found = self.statistics()
                self.assertEqual({name: found[f"outcomes::{name}"] for name in case.outcomes}, case.outcomes)
                self.assertAlmostEqual(found["latency::mean"], case.latency / len(case.expected), 3)
                self.assertEqual(found["walks"], case.outcomes["walk"])

    def test_data_stays_right_under_retries_and_in_each_mode(self):
        small = [MOVED, "mmu.page_size=4KiB", "l1.entries=1", "l1.mshrs=1"]
        for mode, bandwidth, queue, refuses in [("timing", "1000GiB/s", 1, True), ("timing", "20MiB/s", 0, True),
                                                ("atomic", "1000GiB/s", 0, False)]:
            with self.subTest(mode=mode, bandwidth=bandwidth):
                done = self.gem5(mode=mode, bandwidth=bandwidth, mmu={"set": small, "input_queue": queue})
                self.assertIn("maximum number of loads reached", done.stdout, done.stderr)
                self.assertEqual(self.statistics()["refusals"] > 0, refuses)
                self.assertGreater(self.statistics()["outcomes::l2_hit"], 100)
                self.assertEqual({npa >> 20 for _, npa in self.at_the_memory()}, {0x11, 0x14})

    def test_draining_waits_for_a_walk(self):
        (self.folder / "one.trc").write_bytes(packet_trace([(0, 0)]))
        done = self.gem5(traces=[str(self.folder / "one.trc")], mmu={}, drain_at=1000)
        self.assertRegex(done.stdout, r"drained at 1[23]\d{5}\b", done.stderr)
        self.assertEqual(self.at_the_memory(), [(1_280_000, 0)])

    def test_a_fault_is_answered_with_an_error(self):
        done = self.gem5(bandwidth="1GiB/s", mmu={"set": ["mmu.strict=true"]})
        self.assertRegex(done.stderr, "access failed at")

    def test_a_bad_setting_is_named(self):
        done = self.gem5(bandwidth="1GiB/s", mmu={"set": ["l2.entires=1"]})
        self.assertRegex(done.stderr, "fatal: system.mmu: set: .*l2.entries")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
