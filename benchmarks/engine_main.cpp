// The engine as it ships, statistics included, with the peer's command line and output.
#include <exception>
#include <iostream>

#include "peer/report.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/workload/alltoall.hpp"

namespace {

peer::Result simulate(const peer::Arguments& arguments) {
  using namespace ratsim;
  Pod<> pod({}, {.gpus = arguments.gpus});
  pod.launch(alltoall({.gpus = arguments.gpus, .size = Bytes(arguments.bytes)}));
  pod.drain();
  const PodStats stats = pod.stats();
  return {.requests = stats.mmu.requests(),
          .time_ps = detail::ticks(pod.now()),
          .walks = stats.mmu.walks,
          .l1_hit = stats.mmu.outcomes[Outcome::l1_hit],
          .l1_merge = stats.mmu.outcomes[Outcome::l1_merge],
          .l2_hit = stats.mmu.outcomes[Outcome::l2_hit],
          .l2_merge = stats.mmu.outcomes[Outcome::l2_merge],
          .walk = stats.mmu.outcomes[Outcome::walk],
          .translation_cycles = detail::ticks(stats.mmu.parts.total()),
          .round_trip_ps = detail::ticks(stats.round_trips.total())};
}

}  // namespace

int main(int argc, char** argv) try {
  const std::optional<peer::Arguments> arguments = peer::parse_arguments(argc, argv);
  if (!arguments) {
    return peer::usage_exit_code;
  }
  const peer::CpuTimer timer;
  const peer::Result result = simulate(*arguments);
  peer::print_result(result, timer.seconds());
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
