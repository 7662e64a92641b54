// What a request costs a host that submits one at a time, beside `replay` on the same requests.
#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <ctime>
#include <ranges>
#include <span>

#include "ratsim/core/detail/mix.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/replay.hpp"

namespace {

using namespace ratsim;

struct Traffic {
  const char* name;
  /// A power of two.
  std::uint64_t pages;
  /// Between arrivals; long enough that no queue grows.
  Cycles interval;
};

constexpr std::array<Traffic, 3> traffic = {
    {{"L1 hits", 16, 1_cycles}, {"L2 hits", 256, 2_cycles}, {"Walks", 8192, 5_cycles}}};

/// Each is made when it is needed, as a host does. Reading a long list would cost the host a cache miss for
/// each, and `replay` hardly any.
struct Requests {
  Traffic kind;
  std::uint64_t count;

  [[nodiscard]] Request operator()(std::uint64_t id) const {
    const std::uint64_t dice = detail::mix(id);
    return {.id = id,
            .npa = Npa{} + 2_MiB * (dice & (kind.pages - 1)) + 256_B * (dice >> 52U),
            .arrival = kind.interval * id,
            .station = static_cast<StationId>((dice >> 32U) % 16)};
  }

  [[nodiscard]] auto all() const {
    return std::views::iota(std::uint64_t{0}, count) | std::views::transform(*this);
  }
};

Cycles sum_of(std::span<const Completion> completions) {
  Cycles sum;
  for (const Completion& done : completions) {
    sum += done.latency();
  }
  return sum;
}

Cycles ticking(const Requests& requests) {
  LinkMMU<> mmu;
  Cycles sum;
  for (const Request request : requests.all()) {
    while (mmu.now() < request.arrival) {
      sum += sum_of(mmu.advance(mmu.now() + 1_cycles));
    }
    static_cast<void>(mmu.submit(request));
  }
  return sum + sum_of(mmu.drain());
}

Cycles jumping(const Requests& requests) {
  LinkMMU<> mmu;
  Cycles sum;
  for (const Request request : requests.all()) {
    while (mmu.next_event().value_or(request.arrival + 1_cycles) <= request.arrival) {
      sum += sum_of(mmu.advance(*mmu.next_event()));
    }
    static_cast<void>(mmu.submit(request));
  }
  return sum + sum_of(mmu.drain());
}

Cycles replayed(const Requests& requests) { return replay(requests.all()).stats.parts.total(); }

}  // namespace

int main(int argc, char** /*argv*/) {
  // With any argument, it only checks that the three agree.
  const std::uint64_t count = argc > 1 ? 10'000 : 1'000'000;
  constexpr std::size_t rounds = 5;
  constexpr std::array ways = {ticking, jumping, replayed};
  fmt::print("{:<14}{:>9}{:>9}{:>9}\n", "ns a request", "ticking", "jumping", "replay");
  for (const Traffic& kind : traffic) {
    const Requests requests{kind, count};
    const Cycles expected = replayed(requests);
    std::array<std::array<double, rounds>, ways.size()> costs{};
    for (std::size_t turn = 0; turn < rounds * ways.size(); ++turn) {
      const std::clock_t start = std::clock();
      if (ways.at(turn % ways.size())(requests) != expected) {
        fmt::print(stderr, "{}: the hosts disagree\n", kind.name);
        return 1;
      }
      costs.at(turn % ways.size()).at(turn / ways.size()) =
          static_cast<double>(std::clock() - start) * (1e9 / CLOCKS_PER_SEC) / static_cast<double>(count);
    }
    fmt::print("{:<14}", kind.name);
    for (std::array<double, rounds>& cost : costs) {
      std::ranges::sort(cost);
      fmt::print("{:>9.0f}", cost[rounds / 2]);
    }
    fmt::print("\n");
  }
}
