"""The findings are as the docs say."""

from doc_blocks import check_block
from program import DOCS, ProgramTest, run_tests

RECOMMENDED = [
    f"--set={setting}"
    for setting in "l1.entries=64 l1.mshrs=64 l1.mshr_targets=8 l2.entries=128 l2.mshrs=128 l2.ports=2 "
    "walker.count=64 fabric.credits=128".split()
]


def table(columns, rows):
    return "\n".join("| " + " | ".join(row) + " |" for row in [columns, ["---"] * len(columns), *rows])


def percent(slowdown):
    return f"{100 * (slowdown - 1):.1f}%"


class Findings(ProgramTest):
    def test_what_translation_costs_a_language_model_is_fresh_in_the_docs(self):
        rows = []
        for model in ["llama-3-70b", "deepseek-v3"]:
            for design, settings in [("the preset's", []), ("recommended", RECOMMENDED)]:
                run = self.result("run", "llm", "--model", model, "--preset", "gb200", "--gpus", 72, "--prefill-gpus",
                                  8, "--layers", 2, "--warmup", 1, "--seeds", 5, *settings)
                low, high = run["slowdown_interval"]
                rows.append([f"`{model}`", design, f"{run['cost']['area_mm2']:.2f} mm²",
                             f"{run['ideal_tokens_per_second']:,.0f}", f"{run['tokens_per_second']:,.0f}",
                             percent(run["slowdown"]), f"{percent(low)} to {percent(high)}"])
        columns = ["Model", "Link MMU", "Area", "Tokens a second, free translation", "With translation", "Added time",
                   "95% interval"]
        check_block(self, "findings.md", "llm", table(columns, rows), fenced=False)

    def test_the_sizes_at_which_translation_matters_are_fresh_in_the_docs(self):
        rows = []
        for tokens, size in [(1, "16 KiB"), (64, "1 MiB"), (512, "8 MiB"), (4096, "64 MiB")]:
            rows.append([f"{tokens:,}", size])
            for algorithm in ["all_pairs", "nccl"]:
                run = self.result("run", "llm", "--model", "llama-3-70b", "--preset", "gb200", "--gpus", 8, "--phase",
                                  "prefill", "--tokens", tokens, "--layers", 1, "--iterations", 2, "--algorithm",
                                  algorithm)
                rows[-1] += [percent(iteration["slowdown"]) for iteration in run["iterations"]]
        columns = ["Tokens", "All-reduce", "Plain stores, cold", "Plain stores, warm", "NCCL, cold", "NCCL, warm"]
        check_block(self, "findings.md", "llm sizes", table(columns, rows), fenced=False)

    def test_the_smallest_pods_of_the_study_of_scale_are_fresh_in_the_docs(self):
        rows = self.ratsim("study", "scale", "--gpus", 8).stdout.split("\n\n")[1].splitlines()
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
