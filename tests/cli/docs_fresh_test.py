"""Checks only that the docs show what the program prints today. Other tests check that it is right."""

from doc_blocks import check_block
from program import DATA, ProgramTest, needs_data, run_tests


class DocsAreFresh(ProgramTest):
    def check_study(self, page, name, *arguments):
        check_block(self, page, f"study {name}", self.ratsim("study", name, *arguments).stdout.split("\n\n")[1])

    def test_the_demo(self):
        check_block(self, "tutorial.md", "demo", self.ratsim("run", "alltoall", "--gpus", 16, "--size", "1MiB").stdout)

    def test_studies_of_generated_traffic(self):
        self.check_study("mechanisms.md", "remedies")
        self.check_study("findings.md", "tenants")
        self.check_study("findings.md", "fabrics")

    @needs_data
    def test_studies_of_recorded_traffic(self):
        self.check_study("findings.md", "moe", "--input", DATA / "moe" / "esft_translation_layer13.txt",
                         "--input", DATA / "moe" / "olmoe_c4_expert_counts.csv")
        self.check_study("findings.md", "kv", "--input", DATA / "llm-requests" / "azure_2023_conv_head.csv")


if __name__ == "__main__":
    run_tests()
