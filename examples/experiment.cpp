// How much does a cold Link MMU slow an All-to-All?
#include <ratsim/experiment.hpp>

int main() {
  using namespace ratsim;
  Config config;  // the paper's pod
  config.l2.entries = 32;
  for (const Bytes size : {1_MiB, 4_MiB, 16_MiB}) {
    const RunResult result = run(alltoall({.gpus = 16, .size = size}), config);
    fmt::print("{}: {:.2f}x, {} added\n", to_string(size), result.slowdown(), to_string(result.added()));
  }
}
