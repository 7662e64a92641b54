"""Seeds, explanations, loops of jobs, searches, and the files that are only recognised."""

import csv
import json
import shutil

from program import CASES, ProgramTest, run_tests

RANDOM = ["random", "--gpus", 8, "--count", 300]
SEARCH = ["search", *RANDOM, "--vary", "walker.count=1..64", "--vary", "l1.mshrs=2..32"]
SEEDS = CASES.parent / "fuzz" / "seeds"


class Seeds(ProgramTest):
    def test_a_run_gives_the_mean_of_its_seeds(self):
        alone = [self.result("run", *RANDOM, "--seed", seed)["added_ns"] for seed in (1, 2)]
        result = self.result("run", *RANDOM, "--seeds", 2, "--per-gpu", "--report", "run.html")
        self.assertEqual([run["added_ns"] for run in result["per_seed"]], alone)
        # With one degree of freedom, Student's t is 12.706.
        low, high = result["added_ns_interval"]
        self.assertAlmostEqual((high - low) / abs(alone[0] - alone[1]), 12.706, places=2)
        self.assertAlmostEqual(result["added_ns"], sum(alone) / 2)
        self.assertEqual(len(result["per_gpu"]), 8)
        self.assertIn("95% interval", (self.folder / "run.html").read_text())

    def test_a_sweep_has_intervals_in_its_table_and_its_charts(self):
        done = self.ratsim("sweep", *RANDOM, "--seeds", 3, "--vary", "walker.count=2,4", "--vary", "l1.mshrs=2,8",
                           "--csv", "all.csv",
                           "--report", "all.html", "--x", "l1.mshrs", "--y", "slowdown", "--y", "walks")
        self.assertIn("+/-", done.stdout)
        for row in csv.DictReader((self.folder / "all.csv").read_text().splitlines()):
            self.assertLess(float(row["slowdown_interval.low"]), float(row["slowdown"]))
        page = (self.folder / "all.html").read_text()
        for words in ['class="interval"', "Slowdown against L1 MSHRs", "Walks by L1 MSHRs and walkers"]:
            self.assertIn(words, page)
        self.assertIn("does not vary", self.ratsim("sweep", "--vary", "gpus=8,16", "--report", "a.html", "--x",
                                                   "size", status=2).stderr)

    def test_a_language_model_draws_anew_in_each_iteration(self):
        llm = ["run", "llm", "--gpus", 9, "--prefill-gpus", 1, "--layers", 1, "--warmup", 1, "--set", "l2.entries=8192"]
        self.assertGreater(self.result(*llm)["walks"], 0)
        self.assertIn("--steps", self.ratsim(*llm, "--timeline", "t.json", status=2).stderr)

    def test_an_explanation_is_in_the_json(self):
        result = self.result("run", *RANDOM, "--set", "l1.mshrs=1", "--explain")
        self.assertIn("l1_mshrs", [row["resource"] for row in result["ample"][:2]])
        changes = [abs(row["added_change_ns"]) for row in result["assumptions"]]
        self.assertEqual(changes, sorted(changes, reverse=True))


class Presets(ProgramTest):
    def test_a_file_s_setting_wins_over_each_preset_even_if_it_is_the_default(self):
        settings = self.write("s.json", '{"fabric": {"request_size": "256B"}}')
        self.ratsim("sweep", "--size", "4KiB", "--vary", "preset=paper,gb200", "--config", settings, "--csv", "t.csv")
        with open(self.folder / "t.csv", newline="") as file:
            rows = [(row["preset"], row["fabric.request_size"]) for row in csv.DictReader(file)]
        self.assertEqual(rows, [("paper", "256B"), ("gb200", "256B")])


class Jobs(ProgramTest):
    def jobs(self, **more):
        return self.write("jobs.json", json.dumps({"jobs": [{"name": "noise", "workload": "random", "gpus": 8,
                                                             "options": {"count": 50}, **more}]}))

    def test_a_job_loops_and_can_draw_anew(self):
        once = self.result("run", self.jobs())
        again = self.result("run", self.jobs(iterations=3))
        self.assertEqual((again["bytes"], again["pages"]), (3 * once["bytes"], once["pages"]))
        self.assertGreater(self.result("run", self.jobs(iterations=3, redraw=True))["pages"], 2 * once["pages"])

    def test_a_language_model_draws_anew_in_each_loop(self):
        llm = {"workload": "llm", "gpus": 9, "options": {"prefill_gpus": 1, "layers": 1}}
        once, twice = (self.result("run", self.jobs(**llm, iterations=loops), "--set", "l2.entries=8192")
                       for loops in (1, 2))
        self.assertGreater(twice["walks"], once["walks"])

    def test_a_sweep_varies_an_option_of_a_job(self):
        few, many = self.result("sweep", self.jobs(), "--vary", "noise:count=10,20", "--warmup", 1)["points"]
        self.assertEqual(2 * few["result"]["bytes"], many["result"]["bytes"])
        self.assertIn("no job is named", self.ratsim("sweep", "jobs.json", "--vary", "nose:count=10,20",
                                                     status=1).stdout)


class Search(ProgramTest):
    def test_the_saved_design_meets_the_bound(self):
        found = self.result(*SEARCH, "--max-slowdown", "300%", "--save", "best.json", "--report", "found.html",
                            "--csv", "found.csv")
        run = self.result("run", *RANDOM, "--config", "best.json")
        self.assertEqual((run["slowdown"], run["cost"]["area_mm2"]), (found["cheapest"]["slowdown"],
                                                                      found["cheapest"]["cost"]["area_mm2"]))
        self.assertLessEqual(run["slowdown"], 4)
        slowdowns = [design["slowdown"] for design in found["front"]]
        self.assertGreater(len(slowdowns), 2)
        self.assertEqual(slowdowns, sorted(slowdowns, reverse=True))
        self.assertIn("Pareto front", (self.folder / "found.html").read_text())

    def test_outputs_that_clash_are_refused_before_the_work(self):
        self.ratsim(*SEARCH, "--max-slowdown", 4, "--save", "a.json", "--csv", "a.json", "--out", "found", status=2)
        self.assertEqual(self.files(), [])

    def test_a_bound_that_nothing_meets_leaves_the_saved_design_alone(self):
        self.write("best.json", "mine")
        self.assertIn("No design", self.ratsim(*SEARCH, "--max-slowdown", "1.001", "--save", "best.json",
                                               status=1).stdout)
        self.assertEqual((self.files(), (self.folder / "best.json").read_text()), (["best.json"], "mine"))

    def test_shards_in_folders_of_their_own_merge(self):
        for shard in (0, 1):
            self.ratsim(*SEARCH, "--max-slowdown", "4x", "--out", f"part{shard}", "--shard", f"{shard}/2")
        merged = self.result("merge", "part0", "part1", "--out", "all")
        self.assertEqual(merged["cheapest"], self.result(*SEARCH, "--max-slowdown", 4)["cheapest"])
        self.assertEqual(json.loads((self.folder / "all" / "cheapest.json").read_text()), merged["cheapest"]["config"])


class Files(ProgramTest):
    def test_a_model_a_log_and_a_folder_of_profiles_are_recognised(self):
        self.assertGreater(self.result("run", "llm", "--model", SEEDS / "model" / "config.json", "--gpus",
                                       4)["tokens_per_second"], 0)
        self.assertEqual(self.result("run", SEEDS / "nccl_log" / "pair.log")["bytes"], 2 * (1024 + 256))
        as_nccl = self.result("run", SEEDS / "nccl_log" / "pair.log", "--algorithm", "nccl")
        # LL sends as many bytes of flags as of data, in the sends as in the all-gather.
        self.assertEqual((as_nccl["bytes"], as_nccl["flag_bytes"]), (2 * (1024 + 256), 2 * (1024 + 256)))
        shutil.copytree(SEEDS / "profile", self.folder / "ranks")
        self.assertIn("--mirror", self.ratsim("run", "ranks", status=2).stderr)
        self.write("ranks/other.json", (SEEDS / "profile" / "pair.json").read_text().replace('"rank": 0', '"rank": 1'))
        self.assertEqual(self.result("run", "ranks")["bytes"], 2048)

    def test_a_file_that_cannot_be_run_is_named_with_what_to_do(self):
        for text, advice in [("# size count time algbw busbw\n", "ratsim calibrate"), ("SQLite format 3\0", "profiler"),
                             ('{"nodes": [{"id": 1, "ctrl_deps": 0}]}', "chakra_converter")]:
            self.assertIn(advice, self.ratsim("run", self.write("file", text), status=2).stderr)


if __name__ == "__main__":
    run_tests()
