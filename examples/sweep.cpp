// A grid of runs on all cores, as numbers and as a page of charts.
#include <ratsim/study/sweep.hpp>
#include <ratsim/study/sweep_report.hpp>

int main() {
  using namespace ratsim;
  const SweepResult result = sweep({.axes = {vary("gpus=8,16"), vary("size=1MiB..4MiB:x4")}});
  for (const PointResult& point : result.points) {
    fmt::print("{} GPUs: {:.2f}x\n", *point.experiment.workload.gpus, point["slowdown"]);
  }
  write_file("sweep.html", report(result).html());
}
