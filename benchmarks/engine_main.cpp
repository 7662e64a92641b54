// The engine as it ships, statistics included, with the peer's command line and output. After GPUS and BYTES
// may come a workload in place of the All-to-All, `threads=2`, `plain` (no short cuts) and `unlimited`
// (credits, as in the peer).
#include <algorithm>
#include <exception>
#include <iostream>
#include <span>
#include <string_view>
#include <vector>

#include "peer/report.hpp"
#include "ratsim/sim/pod.hpp"
#include "ratsim/workload/alltoall.hpp"
#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/moe.hpp"
#include "ratsim/workload/random_access.hpp"

namespace {

using CommandWords = std::vector<std::string_view>;

bool has_word(const CommandWords& words, std::string_view word) {
  return std::ranges::count(words, word) > 0;
}

/// Each GPU sends about `size`.
ratsim::Workload workload_for(ratsim::GpuId gpus, ratsim::Bytes size, const CommandWords& words) {
  using namespace ratsim;
  if (has_word(words, "moe")) {
    Moe shape;
    shape.gpus = gpus;
    shape.layers = static_cast<std::uint32_t>(size / 7_MiB);
    shape.layout = MoeLayout::deepep;
    shape.phases = MoePhases::dispatch;
    return moe(shape);
  }
  if (has_word(words, "random") || has_word(words, "chase")) {
    return random_access({.gpus = gpus,
                          .footprint = 16_GiB,
                          .count = static_cast<std::uint32_t>(size / 256_B),
                          .in_flight = has_word(words, "chase") ? 1 : 256});
  }
  if (has_word(words, "ring")) {
    return collective({.gpus = gpus, .size = size / 2, .algorithm = Algorithm::ring});
  }
  return alltoall({.gpus = gpus, .size = size});
}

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

template <ratsim::MmuPolicy Policy>
peer::Result run_engine(const peer::Arguments& arguments, const CommandWords& words) {
  using namespace ratsim;
  Config config;
  config.fabric.credits = has_word(words, "unlimited") ? unlimited : config.fabric.credits;
  Pod<Policy> pod(config, {.gpus = arguments.gpus,
                           .threads = has_word(words, "threads=2") ? 2U : 1U,
                           .short_cuts = !has_word(words, "plain")});
  pod.launch(workload_for(arguments.gpus, Bytes(arguments.bytes), words));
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
  const std::optional<peer::Arguments> arguments = peer::parse_arguments(std::min(argc, 3), argv);
  if (!arguments) {
    return peer::usage_exit_code;
  }
  const CommandWords words(argv + 3, argv + argc);
  for (const std::string_view word : words) {
    if (!has_word({"moe", "random", "chase", "ring", "threads=2", "plain", "own", "unlimited"}, word)) {
      throw ratsim::InputError(std::string(word) + " is not known");
    }
  }
  const peer::Timer timer;
  peer::print_result(has_word(words, "own") ? run_engine<WithOwnLru>(*arguments, words)
                                            : run_engine<ratsim::DefaultPolicy>(*arguments, words),
                     timer);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
