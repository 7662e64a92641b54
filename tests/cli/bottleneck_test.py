"""`run` names the resource that was made scarce."""

import random

from program import ProgramTest, run_tests

AMPLE = {"pod.gpus_per_node": 1, "l2.ports": 16, "l2.entries": 8192, "l1.entries": 64, "walker.count": 400}
SCARCE = {
    "walkers": ("walker.count", [1, 2]),
    "l1_mshrs": ("l1.mshrs", [1, 2]),
    "l1_mshr_targets": ("l1.mshr_targets", [1, 2]),
    "l2_mshrs": ("l2.mshrs", [1, 2]),
    "l2_ports": ("l2.ports", [1]),
    "credits": ("fabric.credits", [2, 8, 16]),
    "tags": ("fabric.tags", [4, 16]),
    "links": ("fabric.link_bandwidth", ["10Gb/s", "50Gb/s"]),
    "issue_port": ("gpu.issue_bandwidth", ["20GB/s", "100GB/s"]),
    "mmu_clock": ("mmu.clock", ["20MHz", "50MHz"]),
}


def draw_workload(draw):
    gpus, seed = ["--gpus", draw.choice([4, 8, 16])], ["--seed", draw.randrange(1, 1000)]
    return draw.choice([
        ["alltoall", *gpus, "--size", draw.choice(["1MiB", "4MiB"]), "--layout", draw.choice(["contiguous", "paged"])],
        ["allreduce", *gpus, "--size", "2MiB"],
        ["moe", *gpus, *seed, "--tokens", 16, "--layout", draw.choice(["deepep", "packed"])],
        ["kv", "--gpus", 5, "--prefill-gpus", 4, "--count", 4, "--layers", 2, *seed],
        ["random", *gpus, *seed, "--count", 2000],
    ]) + ["--set", "mmu.page_size=" + draw.choice(["4KiB", "64KiB", "2MiB"])]


class Bottleneck(ProgramTest):
    def run_with(self, workload, settings):
        return self.result("run", *workload, *(f"--set={key}={value}" for key, value in settings.items()))

    def test_a_walk_that_is_hidden_is_not_the_cause(self):
        result = self.result("run", "alltoall", "--pretranslate", "5us")
        self.assertEqual((round(result["added_ns"]), result["added_by"]), (50, "l1_hits"))

    def test_it_is_named_in_38_of_40_seeded_cases(self):
        draw = random.Random(16)
        wrong = []
        for resource in 4 * list(SCARCE):
            key, values = SCARCE[resource]
            # A resource is scarce only for a workload that it slows, here by half or more.
            for _ in range(100):
                workload, value = draw_workload(draw), draw.choice(values)
                scarce = self.run_with(workload, {**AMPLE, key: value})
                if scarce["time_ns"] > 1.5 * self.run_with(workload, AMPLE)["time_ns"]:
                    break
            else:
                self.fail(f"{key} slows no workload")
            if scarce["bottleneck"] != resource:
                wrong.append((key, value, scarce["bottleneck"], workload))
        self.assertLessEqual(len(wrong), 2, "\n".join(map(str, wrong)))


if __name__ == "__main__":
    run_tests()
