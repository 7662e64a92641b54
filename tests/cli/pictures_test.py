"""Reports as a browser shows them, and timelines as a viewer needs them."""

import csv
import io
import json
import os
import unittest
import urllib.parse
from pathlib import Path
from xml.etree import ElementTree

from browser import CHROMIUM, Browser
from program import ProgramTest, run_tests

MARKUP = "<img src=x onerror=alert(1)>&\"'.csv"
TWO_HOPS = "src,dst,npa,bytes,after\n0,4,0,256,\n4,8,0,256,0\n"

# For each chart: its texts, those that leave it or touch another, and its downloads.
CHARTS = """[...document.querySelectorAll('figure')].map(figure => {
  const frame = figure.querySelector('svg').getBoundingClientRect();
  const texts = [...figure.querySelectorAll('text')].map(text => [text.textContent, text.getBoundingClientRect()]);
  const outside = box => box.left < frame.left || box.right > frame.right || box.top < frame.top || box.bottom > frame.bottom;
  const touch = (a, b) => a !== b && a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  return {texts: texts.map(([words]) => words),
          unreadable: texts.filter(([, box]) => outside(box) || texts.some(([, other]) => touch(box, other))).map(([words]) => words),
          downloads: [...figure.querySelectorAll('a[download]')].map(link => link.href)};
})"""


@unittest.skipUnless(CHROMIUM, "Chromium is not installed")
class Reports(ProgramTest):
    @classmethod
    def setUpClass(cls):
        cls.browser = Browser()
        cls.addClassCleanup(cls.browser.close)

    def open(self, *command, status=0):
        """Checks what every page must have, and returns each chart's data by its title."""
        self.ratsim(*command, "--report", "page.html", status=status)
        page = self.folder / "page.html"
        self.browser.open(page)
        self.assertEqual([sent["request"]["url"] for sent in self.browser.seen("Network.requestWillBeSent")], [page.as_uri()])
        self.assertEqual(self.browser.seen("Log.entryAdded"), [])
        self.assertEqual(self.browser.evaluate("document.querySelectorAll('script, img, link').length"), 0)
        self.text = self.browser.evaluate("document.body.innerText")
        self.assertIn("walker.read_latency", self.text)
        if folder := os.environ.get("RATSIM_SCREENSHOTS"):
            (Path(folder) / f"{self._testMethodName}.png").write_bytes(self.browser.screenshot())
        tables = {}
        for chart in self.browser.evaluate(CHARTS):
            self.assertEqual(chart["unreadable"], [], chart["texts"][0])
            data, picture = (urllib.parse.unquote(url.split(",", 1)[1]) for url in chart["downloads"])
            self.assertEqual([text.text for text in ElementTree.fromstring(picture).findall("{*}text")], chart["texts"])
            tables[chart["texts"][0]] = list(csv.reader(io.StringIO(data)))
        return tables

    def test_a_run(self):
        command = ["run", "alltoall", "--gpus", 8, "--size", "4MiB", "--set", "mmu.page_size=256KiB", "--iterations", 2]
        charts = self.open(*command)
        result = self.result(*command)
        self.assertEqual({part: float(ns) for _, part, ns in charts["Where the round trip goes"][1:]}, result["round_trip_ns"])
        slowest = [float(row[2]) for row in charts["Translation latency over time"] if row[0] == "slowest"]
        self.assertEqual(max(slowest), result["latency_cycles"]["max"])

    def test_a_run_inside_one_node(self):
        self.assertEqual(list(self.open("run", "alltoall", "--gpus", 4)), ["Time of the run"])
        self.assertIn("the pod is one node", self.text)

    def test_a_replay_of_a_file_with_markup_in_its_name(self):
        charts = self.open("replay", self.write(MARKUP, "cycle,npa\n0,0\n2000,0\n"))
        self.assertIn(f"Replay of {MARKUP}", self.text)
        self.assertIn(["all", "L1 hit", "50"], charts["Where requests found their translation"])

    def test_a_sweep_with_such_names_and_a_failed_point(self):
        names = ",".join(self.write(name, TWO_HOPS) for name in [MARKUP, "=1+1"])
        charts = self.open("sweep", "--vary", f"workload={names}", "--vary", "l1.latency=0ns,50ns,100ns", status=1)
        self.assertIn(MARKUP, self.text)
        self.assertIn("failed: l1.latency: must be at least one cycle", self.text)
        self.assertEqual([row[:3] for row in charts["Added time against L1 latency"][3:]], [["workload: =1+1", "50", "2560"], ["workload: =1+1", "100", "2660"]])

    def test_a_sweep_over_sizes(self):
        charts = self.open("sweep", "--estimate", "--vary", "gpus=8..1024", "--vary", "size=1KiB..64GiB", "--vary", "layout=contiguous,paged")
        self.assertEqual(len(charts["Slowdown against size, layout: paged"]), 1 + 8 * 27)

    def test_policies(self):
        charts = self.open("policies", self.write("t.csv", "0\n0x200000\n0x400000\n" * 2), "--entries", "2,32")
        self.assertEqual([row[1:3] for row in charts["Miss ratio against size"][2:4]], [["2", "100"], ["3", "50"]])

    def test_the_remedies(self):
        charts = self.open("study", "remedies", "--simulate-up-to", "256KiB")
        self.assertIn(["pre-translation", "translate-only requests and prefetches", "3072"], charts["Extra requests at 256KiB: usual pod"])
        self.assertIn("0%, fails", self.text)

    def test_the_study(self):
        charts = self.open("study", "paper", "--simulate-up-to", "1MiB")
        curve = [row for row in charts["All-to-All slowdown against size"] if row[0] == "16 GPUs"]
        self.assertEqual([row[3] for row in curve], ["false"] + ["true"] * 12)
        self.assertAlmostEqual(float(curve[0][2]), 1.44, delta=0.005)


class Timeline(ProgramTest):
    def events(self, *command):
        done = self.ratsim(*command, "--timeline", "t.json")
        return json.loads((self.folder / "t.json").read_text())["traceEvents"], done.stderr

    def test_two_hops(self):
        events, _ = self.events("run", self.write("w.csv", TWO_HOPS))
        gpus = {event["pid"]: event["args"]["name"] for event in events if event["name"] == "process_name"}
        slices = [(gpus[event["pid"]], event["name"], event["ts"], event["dur"]) for event in events if event["ph"] == "X"]
        # A request reaches the MMU after 1,025.12 ns, at the next edge, and its walk starts 150 cycles later.
        self.assertEqual(slices, [("GPU 0", "store at GPU 4", 0, 3.71856), ("GPU 4", "store at GPU 8", 2.57856, 3.718),
                                  ("GPU 4", "walk", 1.176, 1.13), ("GPU 8", "walk", 3.754, 1.13)])

    def test_it_is_bounded_and_no_slices_of_a_thread_overlap(self):
        command = ["run", "alltoall", "--gpus", 8, "--size", "2MiB", "--set", "mmu.page_size=4KiB", "--set", "walker.count=8"]
        events, notes = self.events(*command, "--timeline-gpus", 3, "--timeline-slices", 20)
        self.assertIn("the timeline is cut short", notes)
        self.assertEqual(sum(event.get("cat") == "walk" for event in events), 3 * 20)
        self.assertEqual(max(event["args"]["depth"] for event in events if event["name"] == "walks under way"), 8)
        free = {}
        for event in (event for event in events if event["ph"] == "X"):
            self.assertGreaterEqual(event["ts"], free.get(event["tid"], 0))
            free[event["tid"]] = event["ts"] + event["dur"]

    def test_a_replay_shows_what_its_run_showed_of_the_mmus(self):
        def of_mmus(events):
            return [{**event, "tid": 0} for event in events if event.get("cat") in ("walk", "stall", "queue")]

        settings = ["--set", "mmu.page_size=4KiB", "--set", "l1.mshrs=4"]
        ran, _ = self.events("run", "alltoall", "--gpus", 8, "--size", "256KiB", "--trace", "a.csv", *settings)
        self.assertIn("stall in input queues", [event["name"] for event in ran])
        self.assertEqual(of_mmus(self.events("replay", "a.csv", *settings)[0]), of_mmus(ran))


if __name__ == "__main__":
    run_tests()
