"""Runs each program of examples/. Arguments: the folder of the built examples, and one that was built header-only."""

import subprocess
import sys
import unittest
from pathlib import Path

BUILT, HEADER_ONLY = Path(sys.argv[1]), sys.argv[2]
ROOT = Path(__file__).resolve().parents[2]
ARGUMENTS = {"replay": [ROOT / "tests/timing-cases/cold-then-warm.csv"], "open_workload": ["alltoall"],
             "own_program": ["run", "alltoall"]}
EXPECTED = {
    "experiment": r"1MiB: 1\.44x, 1\.279\d*us added.*4MiB: 1\.29x.*16MiB: 1\.12x",
    "replay": "row 0 walked for 1130 cycles.*done in cycle 9,280",
    "host_loop": "0x80000000: walk after 1280.*0x80100000: l1_hit after 50.*0x80200000: walk after 470",
    "cxx17_host": "^walk after 1280000 ps",
    "pod_host": "complete at 6296.56 ns",
    "transfer_graph": "complete at 6296.56 ns",
    # Two cold hops as above, 998 that are each 1,230 ns quicker than the second, and an acknowledgement.
    "produced_workload": "1000 steps, complete at 1351600.56 ns",
    # The second lap hits pages 0 to 30, misses page 31, which evicts page 30, and hits page 32.
    "custom_policy": "^lru misses 66 times.*mru misses 34 times.belady misses 34 times.L1 hits: lru 0, mru 32",
    # 1,020 ns of latency, 256 requests at each station and one more port.
    "fabric": "arrives at 1677.92 ns",
    # The 12 live regions evict each other from one 2-way set of a walk cache, so a walk takes 320 + 270 ns. Four
    # walkers then need 7,250 us for 49,152 pages, against 2,016 us for the links.
    "estimate": "3.60x, limited by walkers",
    "sweep": "8 GPUs: 1.46x.*8 GPUs: 1.34x.*16 GPUs: 1.44x.*16 GPUs: 1.29x",
    # 8 GPUs make 256 accesses of 256 B each.
    "jobs": "model: .*noise: 524288 bytes",
    "clocked_host": "refused: true. jumping agrees: true. replay agrees: true(.*4 walks [a-z ]*, 256 hits){2}",
    # The paper's case, rounded up to a nanosecond.
    "astra_host": r"translated: 42\d\d ns.ideal: 2936 ns",
    # A cold walk; then 150 ns in memory, and a hit.
    "systemc_host": "0x80000000 at 1280 ns.*0x80000001 at 1480 ns",
    # The level adds its latency to the one cold walk, which costs 1,279 ns without it.
    "extend": r"^1\.379\d*us added, 0 hits.1479\.\d* ns added, 0 hits.1679\.",
    "demo": "^Slowdown 1.44x: 4,214.5 ns",
    "open_workload": "^Slowdown 1.44x",
    # The paper's case evicts nothing.
    "own_program": "^Slowdown 1.44x.*victim.hits +0",
    # LRU has lost each page by the next lap. MRU then hits as in custom_policy: 32 times on the second lap.
    "tutorial": "lru: 0 hits.*mru: 32 hits",
}


class Examples(unittest.TestCase):
    def check(self, name, program):
        done = subprocess.run([program, *ARGUMENTS.get(name, [])], capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stderr)
        self.assertRegex(done.stdout, "(?s)" + EXPECTED[name])

    def test_each_succeeds_and_prints_its_result(self):
        for name in sorted(path.stem for path in (ROOT / "examples").glob("*.cpp")):
            with self.subTest(name):
                if name == "systemc_host" and not (BUILT / "example_systemc_host").exists():
                    self.skipTest("SystemC is not installed")
                self.check(name, BUILT / f"example_{name}")

    def test_the_headers_are_enough(self):
        self.check("experiment", HEADER_ONLY)


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
