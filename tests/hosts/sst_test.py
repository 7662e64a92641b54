"""The adapter in a real SST. Arguments: its sst, which must know memHierarchy, and the folder of libratsim.so."""

import csv
import json
import shlex
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from timing_cases import timing_cases

SST, ADAPTER = Path(sys.argv[1]), sys.argv[2]
HERE = Path(__file__).resolve().parent
LINK = 1000


class Sst(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        folder = tempfile.TemporaryDirectory()
        cls.addClassCleanup(folder.cleanup)
        cls.folder = Path(folder.name)
        asked = [subprocess.check_output([SST.with_name("sst-config"), f"--{what}"], text=True)
                 for what in ["CXX", "ELEMENT_CXXFLAGS", "ELEMENT_LDFLAGS"]]
        subprocess.check_call([*shlex.split(" ".join(asked)), HERE / "sst_ends.cc", "-o", cls.folder / "libends.so"])

    def sst(self, **job):
        (self.folder / "job.json").write_text(json.dumps(job))
        command = [SST, f"--add-lib-path={self.folder}:{ADAPTER}", HERE / "sst_system.py", "--", "job.json"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, text=True, timeout=60)

    def reports(self, word, done):
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        lines = map(str.split, done.stdout.splitlines())
        return sorted((int(line[1]), int(line[2][1:]), int(line[3])) for line in lines if line[:1] == [word])

    def statistics(self):
        with open(self.folder / "stats.csv", newline="") as file:
            return {row["StatisticName"]: int(row["Sum.u64"]) for row in csv.DictReader(file)}

    def test_writes_are_answered_four_links_after_the_cycles_of_the_timing_cases(self):
        for case in timing_cases():
            with self.subTest(case.settings.stem):
                done = self.sst(sources={f"s{station}": arrivals for station, arrivals in case.arrivals.items()},
                                mmu={"config": str(case.settings), "stations": list(case.arrivals)})
                self.assertEqual(self.reports("written", done),
                                 [(time + 4 * LINK, station, npa) for time, station, npa in case.expected])
                found = self.statistics()
                self.assertEqual({name: found[name] for name in case.outcomes}, case.outcomes)
                self.assertEqual(found["latency"], case.latency)

    def test_two_npas_that_map_to_one_spa_share_their_data_and_a_third_faults(self):
        settings = ["mmu.map=[0x0:0x1000000:2MiB,0x200000:0x1000000:2MiB]", "mmu.strict=true"]
        # The second write lands before either is read back.
        done = self.sst(sources={"s0": [(0, 0x40), (1000, 0x200040), (2000, 0x400000)]}, real_memory=True,
                        mmu={"set": settings, "stations": [0]})
        self.assertEqual(self.reports("read", done), [(2, 0, 0x40), (2, 0, 0x200040)])
        self.assertEqual(self.reports("failed", done), [(0, 0, 0x400000)])
        self.assertEqual(self.statistics()["faults"], 1)

    def test_a_bad_setting_is_named(self):
        done = self.sst(sources={"s0": [(0, 0)]}, mmu={"set": ["l2.entires=1"]})
        self.assertRegex(done.stdout + done.stderr, "mmu: set: .*l2.entries")


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1] + sys.argv[3:])
