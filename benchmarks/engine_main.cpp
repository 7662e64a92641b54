// The engine as it ships, statistics included, with the peer's output. After GPUS and BYTES may come:
//
//   moe [both], random, chase, ring   a workload in place of the All-to-All; `both` adds the combine
//   replay                            replay that workload's trace from memory, in place of running it
//   scattered                         replay scattered hits from a binary trace
//   credits=N, unlimited              in place of 512 credits
//   threads=2, plain, own             two threads, no short cuts, an L1 policy of the user's own
//   export                            print the case as the peers read it, and time nothing
//
// `./dev bench` also builds this against the headers of the first release, so it uses only names that they
// have.
#include <algorithm>
#include <cstdint>
#include <exception>
#include <iostream>
#include <optional>
#include <span>
#include <sstream>
#include <vector>

#include "arguments.hpp"
#include "cases.hpp"
#include "peer/report.hpp"
#include "peer_export.hpp"
#include "ratsim/io/binary_trace.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/sim/replay.hpp"

namespace {

using pod_bench::Case;

/// As a user would write it.
struct OwnLru {
  explicit OwnLru(ratsim::Geometry geometry) : ways(geometry.ways), last_use(geometry.entries()) {}
  void on_fill(const ratsim::Slot& slot) { last_use[slot.index()] = ++uses; }
  void on_hit(const ratsim::Slot& slot) { last_use[slot.index()] = ++uses; }
  void on_invalidate(const ratsim::Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) const {
    const auto own = std::span(last_use).subspan(std::size_t{set} * ways, ways);
    return static_cast<std::uint32_t>(std::ranges::min_element(own) - own.begin());
  }

  std::uint32_t ways;
  std::vector<std::uint64_t> last_use;
  std::uint64_t uses = 0;
};

struct WithOwnLru : ratsim::DefaultPolicy {
  using L1Replacement = OwnLru;
};

peer::Result result_of(const ratsim::MmuStats& stats, ratsim::Picoseconds time) {
  using namespace ratsim;
  return {.requests = stats.requests(),
          .time_ps = detail::ticks(time),
          .walks = stats.walks,
          .l1_hit = stats.outcomes[Outcome::l1_hit],
          .l1_merge = stats.outcomes[Outcome::l1_merge],
          .l2_hit = stats.outcomes[Outcome::l2_hit],
          .l2_merge = stats.outcomes[Outcome::l2_merge],
          .walk = stats.outcomes[Outcome::walk],
          .translation_cycles = detail::ticks(stats.parts.total())};
}

peer::Result result_of(const ratsim::ReplayResult& replayed) {
  return result_of(replayed.stats, ratsim::Clock(replayed.config.mmu.clock).time(replayed.last_done));
}

template <ratsim::MmuPolicy Policy>
peer::Result run_pod(const Case& asked) {
  using namespace ratsim;
  Pod<Policy> pod(
      asked.config(),
      {.gpus = asked.gpus(), .threads = asked.has("threads=2") ? 2U : 1U, .short_cuts = !asked.has("plain")});
  pod.launch(asked.workload());
  pod.drain();
  const PodStats stats = pod.stats();
  peer::Result result = result_of(stats.mmu, pod.now());
  result.round_trip_ps = detail::ticks(stats.round_trips.total());
  return result;
}

void time_pod(const Case& asked) {
  const peer::Timer timer;
  peer::print_result(asked.has("own") ? run_pod<WithOwnLru>(asked) : run_pod<ratsim::DefaultPolicy>(asked),
                     timer);
}

void time_replay(const Case& asked) {
  const std::vector<ratsim::Arrival> trace = asked.trace();
  const peer::Timer timer;
  peer::print_result(result_of(ratsim::replay(trace, asked.config())), timer);
}

void time_binary_replay(const Case& asked) {
  std::stringstream bytes;
  ratsim::BinaryTraceWriter writer(bytes);
  for (const ratsim::Arrival& arrival : asked.trace()) {
    writer.add(arrival);
  }
  writer.finish();
  const peer::Timer timer;
  ratsim::TraceReader trace(bytes, "the trace", asked.config());
  peer::print_result(result_of(ratsim::replay(trace, asked.config())), timer);
}

void export_case(const Case& asked) {
  if (asked.is_trace()) {
    pod_bench::export_trace(std::cout, asked.gpus(), asked.trace());
  } else {
    pod_bench::export_table(std::cout, asked.workload(), asked.config().fabric.credits);
  }
}

}  // namespace

int main(int argc, char** argv) try {
  const std::optional<pod_bench::Arguments> arguments = pod_bench::parse_arguments(std::min(argc, 3), argv);
  if (!arguments) {
    return peer::usage_exit_code;
  }
  const Case asked(*arguments, {argv + 3, argv + argc});
  if (asked.has("export")) {
    export_case(asked);
  } else if (asked.has("scattered")) {
    time_binary_replay(asked);
  } else if (asked.has("replay")) {
    time_replay(asked);
  } else {
    time_pod(asked);
  }
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
