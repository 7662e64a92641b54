// The closed form answers at once, for runs that would take hours to simulate.
#include <ratsim/analytic/estimate.hpp>
#include <ratsim/experiment.hpp>

int main() {
  using namespace ratsim;
  Config config;
  config.mmu.page_size = 64_KiB;
  config.walker.count = 4;
  const Estimate guess = estimate(AllToAll{.gpus = 16, .size = 4_GiB}, config);
  fmt::print("{:.2f}x, limited by {}\n", guess.slowdown(), to_string(guess.bottleneck));
}
