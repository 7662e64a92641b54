"""The findings are as the docs say."""

from doc_blocks import check_block
from program import DOCS, ProgramTest, run_tests


class Findings(ProgramTest):
    def test_the_smallest_pods_of_the_study_of_scale_are_fresh_in_the_docs(self):
        rows = self.ratsim("study", "scale", "--gpus", 8, "--set", "fabric.credits=unlimited").stdout.split("\n\n")[1].splitlines()
        page = [line.split() for line in (DOCS / "findings.md").read_text().splitlines()]
        self.assertEqual(len(rows), 5)
        self.assertEqual([row for row in rows if row.split() not in page], [])

    def test_what_translation_costs_under_nccl_is_fresh_in_the_docs(self):
        rows = ["| Preset | GPUs | Size | Traffic | Time without translation | Walks | Added, cold | Added, warm |", "|---" * 8 + "|"]
        for preset, gpus, size in [("paper", 16, "1MiB"), ("paper", 64, "1MiB"), ("paper", 64, "16MiB"), ("gb200", 64, "4MiB")]:
            for traffic in ["plain stores", "staged", "registered", "symmetric"]:
                nccl = [] if traffic == "plain stores" else ["--algorithm", "nccl", "--nccl-buffers", traffic]
                cold, warm = self.result("run", "alltoall", "--preset", preset, "--gpus", gpus, "--size", size, "--iterations", 2, *nccl)["iterations"]
                rows.append(f"| `{preset}` | {gpus} | {size[:-3]} MiB | {traffic} | {cold['ideal_time_ns'] / 1e3:.1f} µs | {cold['walks']:,} "
                            f"| {cold['added_ns']:,.0f} ns | {warm['added_ns']:,.0f} ns |")
        check_block(self, "findings.md", "nccl", "\n".join(rows), fenced=False)


if __name__ == "__main__":
    run_tests()
