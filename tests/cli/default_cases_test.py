"""Default settings are ones that a chip could have, and a result says what it hides."""

import json
import os
import re
import subprocess
import urllib.parse

from program import CASES, DATA, DOCS, PROGRAM, ProgramTest, needs_data, run_tests

SMALL_PAGES = ("--size", "4MiB", "--set", "mmu.page_size=64KiB", "--set", "fabric.credits=256")
KV = ("run", "kv", "--gpus", 2, "--count", 4, "--layers", 8, "--preset", "gb200")


class Defaults(ProgramTest):
    def slowdown(self, *arguments):
        return self.result(*arguments)["slowdown"]

    def test_a_finite_buffer_shows_the_cost_at_scale(self):
        result = self.result("run", "alltoall", "--gpus", 256, "--size", "16MiB", "--layout", "paged")
        self.assertAlmostEqual(result["slowdown"], 1.78, delta=0.005)
        self.assertGreater(result["round_trip_ns"]["credits"], 1000)

    def test_a_hit_does_not_pass_a_store_to_its_address(self):
        self.ratsim("replay", CASES / "tables" / "same_address.csv", "--requests", "r.csv")
        self.assertEqual([row["done"] for row in self.rows("r.csv")[199:201]], ["1479", "1479"])

    def test_the_estimate_refuses_an_algorithm_that_it_has_no_form_for(self):
        refused = self.ratsim("estimate", "allreduce", "--algorithm", "hierarchical", status=2)
        self.assertIn("simulate instead", refused.stderr)

    def test_the_papers_figures_stay(self):
        for size, slowdown in [("1MiB", 1.44), ("16MiB", 1.12)]:
            self.assertAlmostEqual(self.slowdown("run", "alltoall", "--size", size), slowdown, delta=0.005)
        self.assertAlmostEqual(self.slowdown("run", "alltoall", "--pretranslate", "5us"), 1.02, delta=0.005)

    def test_reach_acts_on_a_workloads_own_buffers(self):
        plain = self.slowdown("run", "alltoall", *SMALL_PAGES)
        self.assertAlmostEqual(plain, 1.452, delta=0.0005)
        for setting in ["mmu.coalesce=8", "range.entries=32", "mmu.large_pages=2MiB"]:
            with self.subTest(setting):
                run = ("run", "alltoall", *SMALL_PAGES, "--set", setting)
                self.assertEqual(self.slowdown(*run), self.slowdown(*run, "--set", "mmu.map=0:0:1GiB"))
                self.assertLess(self.slowdown(*run), plain - 0.05)
                self.assertEqual(self.slowdown(*run, "--set", "mmu.fragment_size=64KiB"), plain)
        points = self.result("sweep", *SMALL_PAGES, "--vary", "mmu.coalesce=1,8")["points"]
        self.assertAlmostEqual(points[1]["result"]["slowdown"], 1.352, delta=0.0005)

    def test_a_replay_sees_the_same_buffers_as_its_run(self):
        settings = ("--set", "mmu.page_size=4KiB", "--set", "mmu.coalesce=8", "--set", "mmu.fragment_size=16KiB")
        self.ratsim("run", "alltoall", "--gpus", 8, "--size", "256KiB", "--trace", "t.csv", "--requests", "a.csv",
                    *settings)
        self.ratsim("replay", "t.csv", "--requests", "b.csv", *settings)
        self.assertTrue(self.rows("a.csv") == self.rows("b.csv"))
        offsets = {(int(row["npa"], 16) >> 14, int(row["spa"], 16) - int(row["npa"], 16)) for row in self.rows("a.csv")}
        # Each of the 16 fragments is contiguous, and no two lie alike.
        self.assertEqual((len(offsets), len({offset for _, offset in offsets})), (16, 16))

    def test_large_pages_act_when_asked_for_and_no_preset_lists_them(self):
        self.assertGreater(self.slowdown(*KV), 1.5)
        self.assertLess(self.slowdown(*KV, "--set", "mmu.large_pages=512MiB,256GiB"), 1.02)
        for preset in ["h100", "gb200", "rubin"]:
            self.assertEqual(self.result("config", "--preset", preset)["mmu"]["large_pages"], [])

    @needs_data
    def test_idle_time_does_not_hide_the_cost(self):
        prompts = ("kv", "--prompts", DATA / "llm-requests" / "azure_2023_conv_head.csv", "--count", 4)
        table = self.ratsim("sweep", *prompts, "--vary", "mmu.page_size=2MiB,1GiB", "--report", "r.html",
                            "--set", "fabric.credits=unlimited").stdout
        slowdowns = [round(float(figure), 2) for figure in re.findall(r"(\d\.\d+)x", table)]
        self.assertEqual(slowdowns, [1, 1.17, 1, 1.08])
        self.assertIn("Slowdown of communication alone", (self.folder / "r.html").read_text())

    def test_compute_does_not_hide_the_cost(self):
        summary = self.ratsim("run", "moe", "--tokens", 8, "--compute", "1ms", "--report", "r.html").stdout
        line = re.search(r"Communication alone 1\.0[5-9].*", summary)[0]
        self.assertIn(line, (self.folder / "r.html").read_text())
        self.assertNotIn("Communication alone", self.ratsim("run", "alltoall").stdout)

    def test_a_negative_added_time_is_explained(self):
        pool = ("alltoall", "--algorithm", "pool", "--preset", "cxl", "--set", "fabric.credits=unlimited")
        self.assertRegex(self.ratsim("run", *pool).stdout, r"\(-[\d,.]+ ns added\)\nA negative")
        self.assertIn("A negative", self.ratsim("sweep", *pool, "--vary", "size=1MiB").stdout)
        self.assertNotIn("A negative", self.ratsim("run", "alltoall").stdout)

    def test_the_latency_chart_has_a_gap_where_no_requests_arrive(self):
        self.ratsim("run", self.write("t.csv", "src,dst,npa,bytes,time_ns\n0,4,0x0,1MiB,0\n0,4,0x0,1MiB,90000\n"),
                    "--report", "r.html")
        links = re.findall(r'href="data:image/svg[^,]*,([^"]*)', (self.folder / "r.html").read_text())
        chart = next(svg for svg in map(urllib.parse.unquote, links) if "latency over time" in svg)
        curve = max(re.findall(r'<path d="([^"]*)" fill="none"', chart), key=len)
        strokes = re.findall(r"[ML]([\d.]+) [\d.]+(?=(?:m[^A-Z]*)?L([\d.]+))", curve)
        self.assertEqual(curve.count("M"), 2)
        self.assertLess(max(float(end) - float(start) for start, end in strokes), 20)

    def test_many_grants_are_all_kept(self):
        count = 200_000
        grants = [f"{page << 12}:4KiB:{'w' if page % 2 else 'r'}:all" for page in range(count)]
        settings = self.write("grants.json", json.dumps({"isolation": {"check": True, "grants": grants}}))
        trace = self.write("t.csv", "cycle,npa\n" + "".join(f"{at},{at * 199 << 12}\n" for at in range(1000)))
        self.assertEqual(self.result("replay", trace, "--config", settings)["denied"], 500)

    def peak_memory(self, *arguments):
        child = subprocess.Popen([PROGRAM, *map(str, arguments)], stdout=subprocess.DEVNULL, stderr=subprocess.PIPE)
        with child.stderr:
            message = child.stderr.read().decode()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        return usage.ru_maxrss * 1024, message

    def test_too_much_pretranslation_is_refused_before_the_work(self):
        memory, message = self.peak_memory("run", "alltoall", "--size", "4GiB", "--set", "mmu.page_size=4KiB",
                                           "--pretranslate", "5us")
        self.assertIn("pretranslate.pages: would allow more than", message)
        self.assertLess(memory, 256 << 20)

    def test_a_step_takes_no_more_memory_than_stated(self):
        stated = int(re.search(r"(\d+) B each", (DOCS / "limits.md").read_text())[1])
        memory, message = self.peak_memory("run", "random", "--gpus", 16, "--count", 50_000)
        self.assertEqual(message, "")
        self.assertLess(memory / (16 * 50_000), stated)


if __name__ == "__main__":
    run_tests()
