"""Keeps the docs true to the code."""

import os
import re
import unittest
from pathlib import Path

from program import ProgramTest

ROOT = Path(__file__).resolve().parents[2]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def squeezed(text):
    return "".join(text.split())


def leaves(value):
    for key, inner in value.items():
        yield key
        if isinstance(inner, dict) and key != "config":
            yield from leaves(inner)


class Docs(ProgramTest):
    def test_code_in_the_docs_is_part_of_a_compiled_example(self):
        examples = [squeezed(path.read_text()) for path in (ROOT / "examples").rglob("*.?pp")]
        blocks = [block for page in PAGES for block in re.findall(r"```cpp\n(.*?)```", page.read_text(), re.DOTALL)]
        self.assertTrue(blocks)
        for block in blocks:
            self.assertTrue(any(squeezed(block) in example for example in examples), block)

    def test_the_commands_and_the_sweep_file_of_the_manual_run(self):
        text = "".join((ROOT / "docs" / name).read_text() for name in ["sweeps.md", "pictures.md", "estimate.md", "mechanisms.md", "structures.md", "workloads.md", "nccl.md", "tutorial.md", "llm.md", "answers.md", "search.md"])
        commands = [line.split()[1:] for block in re.findall(r"```sh\n(.*?)```", text, re.DOTALL) for line in block.splitlines()]
        self.assertTrue(commands)
        for command in [*commands, ["sweep", self.write("plan.json", re.search(r"```json\n(.*?)```", text, re.DOTALL)[1])]]:
            self.assertIn("slowdown", self.ratsim(*command).stdout.lower())

    @unittest.skipIf(os.environ.get("RATSIM_TEST_SLOW_BUILD"), "they are too large for this build")
    def test_the_commands_of_the_readme_run_in_order(self):
        lines = re.findall(r"^\./dev ratsim ([^#\n]*)", (ROOT / "README.md").read_text(), re.MULTILINE)
        self.assertGreater(len(lines), 5)
        for command in [line.split() for line in lines if not line.startswith(("study", "search"))]:
            self.ratsim(*command)

    def test_the_file_of_jobs_runs(self):
        jobs = re.search(r"```json\n(.*?)```", (ROOT / "docs" / "workloads.md").read_text(), re.DOTALL)[1]
        self.assertEqual([job["name"] for job in self.result("run", self.write("jobs.json", jobs))["sections"]], ["train", "noise"])

    def test_every_setting_is_listed_with_its_value_and_source(self):
        page = (ROOT / "docs" / "settings.md").read_text()
        for line in self.ratsim("config", "--describe").stdout.splitlines()[1:]:
            self.assertIn("| `{}` | `{}` | {} |".format(*line.split()[:3]), page)

    def test_every_output_field_is_described(self):
        text = "".join(page.read_text() for page in PAGES)
        compared = self.result("policies", "-", stdin="0")
        fields = {*leaves(self.result("run", "alltoall", "--gpus", 8, "--requests", "r.csv")), *leaves(compared), *compared["results"][0], *leaves(self.result("estimate", "alltoall")), *leaves(self.result("sweep", "--estimate", "--vary", "gpus=8")["points"][0]),
                  *leaves(self.result("replay", "-", stdin="0")), *self.rows("r.csv")[0]}
        self.assertEqual([field for field in fields if f"`{field}`" not in text], [])

    def test_every_public_type_is_in_the_reference(self):
        quoted = " ".join(re.findall(r"`([^`]*)`", "".join((ROOT / "docs" / name).read_text() for name in ["reference.md", "types.md"])))
        headers = [path for path in (ROOT / "include").rglob("*.hpp") if not re.search("/detail/|/cli/|-inl", str(path.relative_to(ROOT)))]
        public = [re.sub(r"namespace [\w:]*detail \{.*?\}  // namespace [\w:]*detail", "", path.read_text(), flags=re.DOTALL) for path in headers]
        names = {name for text in public for name in re.findall(r"^(?:class|struct|enum class|concept|using) ([A-Z]\w*)", text, re.MULTILINE)}
        self.assertIn("LinkMMU", names)
        self.assertEqual(names - set(re.findall(r"\w+", quoted)), set())

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for name, anchor in re.findall(r"\w`?\]\((?!https?:)([^)#]*)#?([^)]*)", page.read_text()):
                target = page.parent / name if name else page
                self.assertTrue(target.exists(), f"{page.name}: {name}")
                headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
                self.assertIn(anchor, [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings], page.name)


if __name__ == "__main__":
    unittest.main()
