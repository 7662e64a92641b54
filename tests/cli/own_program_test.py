"""The program of examples/own_program.cpp, whose L1 has a setting and a counter. Argument: its path."""

import csv
import json
import subprocess
import sys
import unittest

from program import ProgramTest

OWN = sys.argv[1]
SMALL = ["alltoall", "--gpus", 8, "--set", "l1.entries=1", "--set", "mmu.page_size=128KiB", "--set", "pod.stations=2"]


class OwnProgram(ProgramTest):
    def own(self, *arguments, status=0):
        done = subprocess.run([OWN, *map(str, arguments)], cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, status, done.stderr)
        return done.stdout + (done.stderr if status else "")

    def test_the_setting_goes_in_by_flag_and_by_file_and_survives_a_preset(self):
        self.assertRegex(self.own("config", "--describe"), r"victim\.entries +8 +assumed +Entries of each victim")
        self.write("typed.json", '{"victim": {"entries": 3}}')
        saved = self.own("config", "--preset", "h100", "--config", "typed.json")
        self.assertEqual(json.loads(saved)["victim"], {"entries": 3})
        self.assertEqual(self.own("config", "--config", self.write("saved.json", saved)), saved)
        self.assertIn("not have", self.ratsim("config", "--config", "saved.json", status=2).stderr)
        self.assertIn("victim.entries", self.own("config", "--set", "victim.entries=many", status=2))

    def test_the_counter_comes_out_of_run_and_replay(self):
        run = json.loads(self.own("run", *SMALL, "--json", "--trace", "t.csv", "--report", "r.html"))
        hits = run["counters"]["victim.hits"]
        self.assertGreater(hits, 0)
        self.assertRegex(self.own("replay", "t.csv", *SMALL[3:]), f"victim.hits +{hits:,}\n")
        self.assertIn(f"<td>victim.hits</td><td>{hits:,}</td>", (self.folder / "r.html").read_text())

    def test_a_sweep_varies_the_setting_resumes_and_is_merged_by_the_stock_program(self):
        plan = self.write("plan.json", '{"config": {"victim": {"entries": 2}}, "gpus": 8}')
        command = ["sweep", plan, *SMALL[3:], "--vary", "victim.entries=1,4", "--vary", "preset=paper", "--out", "f"]
        self.assertEqual(self.own(*command), self.own(*command))
        self.ratsim("merge", "f", "--csv", "all.csv")
        with open(self.folder / "all.csv", newline="") as file:
            few, more = csv.DictReader(file)
        self.assertEqual([few["victim.entries"], more["victim.entries"]], ["1", "4"])
        self.assertLess(int(few["counters.victim.hits"]), int(more["counters.victim.hits"]))

    def test_the_counts_of_stations_and_gpus_add_up(self):
        result = json.loads(self.own("run", *SMALL, "--per-gpu", "--json"))
        # Each GPU gets 128 KiB from each of four others, in 256 B requests over two stations.
        self.assertEqual([[station["requests"] for station in gpu["stations"]] for gpu in result["per_gpu"]],
                         [[1024] * 2] * 8)
        self.assertEqual(sum(gpu["counters"]["victim.hits"] for gpu in result["per_gpu"]),
                         result["counters"]["victim.hits"])


if __name__ == "__main__":
    unittest.main(argv=sys.argv[:1])
