// Checks a part of your own, runs it, and sweeps its setting.
#include <ratsim/experiment.hpp>
#include <ratsim/mmu/contract.hpp>
#include <ratsim/sim/run.hpp>
#include <ratsim/study/sweep.hpp>

#include "parts/memory_tlb.hpp"

int main() {
  using namespace ratsim;
  using parts::WithMemoryTlb;
  for (const std::string& breach : check_contract<WithMemoryTlb>()) {
    fmt::print("breach: {}\n", breach);
  }

  Config config = config_for<WithMemoryTlb>();
  set(config, "memory_tlb.latency=100ns");
  const RunResult result = run<WithMemoryTlb>(alltoall({.gpus = 16, .size = 1_MiB}), config);
  fmt::print("{} added, {} hits\n", to_string(result.added()), result.stats.mmu.counters["memory_tlb.hits"]);

  for (const PointResult& point :
       sweep<WithMemoryTlb>({.axes = {vary("memory_tlb.latency=200ns,400ns")}}).points) {
    fmt::print("{} ns added, {} hits\n", point["added_ns"], point["counters.memory_tlb.hits"]);
  }
}
