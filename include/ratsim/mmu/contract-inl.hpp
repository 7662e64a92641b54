#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "ratsim/core/detail/mix.hpp"
#include "ratsim/mmu/contract.hpp"

namespace ratsim {
namespace detail {

/// Seeded requests in rounds. The lower half of the pages is mapped, and moves in the middle of each round.
class ContractTrial {
 public:
  static constexpr std::uint64_t rounds = 6;

  ContractTrial(const MmuModel& model, const Config& config, const HostOptions& options)
      : mmu_(model, config, options), page_(config.mmu.page_size), stations_(config.pod.stations) {
    mmu_.map(mapping(0));
  }

  /// A host that goes from event to event, and checks each SPA.
  void run_stepwise(std::uint64_t first, std::uint64_t end) {
    for (std::uint64_t round = first; round < end; ++round) {
      for (const Request& request : requests(round)) {
        static_cast<void>(mmu_.submit(request));
      }
      step_to(moves_at(round));
      mmu_.remap(mapping(round + 1));
      step_to(start_of(round + 1));
      require(mmu_.in_flight() == 0,
              "a miss was never answered; a level that holds one needs `next_event` and `step`");
      require(mmu_.idle(), "the MMU never came to rest");
    }
  }

  /// A host that takes every short cut that the parts allow.
  void run_in_batches() {
    struct Ignore final : BatchSink {
      void take(StationId /*station*/, std::span<const Finished> /*finished*/,
                std::span<const Completion> /*records*/) override {}
    } sink;
    for (std::uint64_t round = 0; round < rounds; ++round) {
      for (const Request& request : requests(round)) {
        if (request.arrival > moves_at(round) && mmu_.now() < moves_at(round)) {
          mmu_.advance(moves_at(round), sink);
          mmu_.remap(mapping(round + 1));
        }
        if (!streams(request)) {
          mmu_.feed(std::span(&request, 1), sink);
        }
      }
      mmu_.advance(start_of(round + 1), sink);
    }
  }

  [[nodiscard]] MmuStats stats() const { return mmu_.stats(); }

  static void require(bool kept, const char* breach) {
    if (!kept) {
      throw InputError(breach);
    }
  }

 private:
  static constexpr std::uint64_t pages = 24;
  static constexpr std::int64_t busy_cycles = 40'000;

  [[nodiscard]] static Cycles start_of(std::uint64_t round) { return 10'000'000_cycles * round; }
  [[nodiscard]] static Cycles moves_at(std::uint64_t round) {
    return start_of(round) + Cycles(busy_cycles / 2);
  }
  [[nodiscard]] Mapping mapping(std::uint64_t version) const {
    return {.spa = Spa{} + page_ * (pages * (version + 1)), .bytes = page_ * (pages / 2)};
  }

  /// Bursts with pauses between them, and one at the moment of the move.
  [[nodiscard]] std::vector<Request> requests(std::uint64_t round) const {
    std::vector<Request> made;
    std::uint64_t state = mix(round);
    for (std::int64_t cycle = 0; cycle < busy_cycles;) {
      const std::uint64_t dice = mix(state++);
      const Request fresh{.npa = Npa{} + page_ * (dice % (round % 2 == 0 ? 4 : pages)) + Bytes(dice >> 56U),
                          .station = static_cast<StationId>((dice >> 8U) % stations_),
                          .source = static_cast<GpuId>((dice >> 16U) % 3),
                          .tenant = static_cast<TenantId>((dice >> 24U) % 8 == 0 ? 1 : 0)};
      made.push_back(made.empty() || (dice >> 32U) % 3 != 0 ? fresh : made.back());
      made.back().arrival = start_of(round) + Cycles(cycle);
      const bool pauses =
          (dice >> 40U) % 12 == 0 && (cycle < busy_cycles / 2 - 1500 || cycle > busy_cycles / 2);
      cycle += static_cast<std::int64_t>((dice >> 48U) % (pauses ? 256 : 4)) * 4;
    }
    return made;
  }

  /// The pod's short cut, which trusts a TLB's traits.
  [[nodiscard]] bool streams(const Request& request) {
    std::optional<HitStream> hits = mmu_.begin_hits(request.station);
    if (!hits || !hits->look_up(request.npa, request.tenant)) {
      return false;
    }
    hits->accept(request.arrival);
    mmu_.end_hits(request.station, *hits);
    return true;
  }

  void step_to(Cycles cycle) {
    while (mmu_.now() < cycle) {
      for (const Completion& done : mmu_.advance(std::min(cycle, mmu_.next_event().value_or(cycle)))) {
        check(done);
      }
    }
  }

  void check(const Completion& done) {
    const Request& request = done.request;
    require(done.spa.has_value(), "a request faulted, though every page has a frame");
    const Spa frame(done.spa->value() - request.npa.value() % page_.count());
    if (request.tenant == 0 && request.npa - Npa{} < mapping(0).bytes) {
      const std::uint64_t round = ticks(request.arrival) / ticks(start_of(1));
      const auto is_of = [&](std::uint64_t version) {
        return *done.spa == mapping(version).spa + (request.npa - Npa{});
      };
      require(is_of(round + 1) || (request.arrival <= moves_at(round) && is_of(round)),
              "a request got a wrong or stale SPA; `invalidate` must drop all that its scope overlaps");
    } else {
      const std::uint64_t page = mmu_.page_table().layout().page_of(request.npa, request.tenant).bits();
      require(frame.value() % page_.count() == 0 && frames_.try_emplace(page, frame).first->second == frame &&
                  owners_.try_emplace(frame, page).first->second == page,
              "a page did not keep one aligned frame of its own; a TLB must tell tenants apart");
    }
  }

  AnyLinkMMU mmu_;
  Bytes page_;
  StationId stations_;
  std::map<std::uint64_t, Spa> frames_;
  std::map<Spa, std::uint64_t> owners_;
};

/// Throws the first breach.
inline void try_contract(const MmuModel& model, const Config& config) {
  constexpr std::uint64_t rounds = ContractTrial::rounds;
  ContractTrial first(model, config, {.short_cuts = false});
  first.run_stepwise(0, rounds / 2);
  ContractTrial copy = first;
  first.run_stepwise(rounds / 2, rounds);
  const MmuStats expected = first.stats();

  ContractTrial second(model, config, {.short_cuts = false});
  second.run_stepwise(0, rounds);
  ContractTrial::require(second.stats() == expected,
                         "two MMUs gave different counts for the same requests; keep no static state");
  copy.run_stepwise(rounds / 2, rounds);
  ContractTrial::require(copy.stats() == expected,
                         "a copy went another way than its original; they must share no state");

  ContractTrial quick(model, config, {.records = false});
  quick.run_in_batches();
  ContractTrial::require(
      quick.stats() == expected,
      "batches gave other counts than single requests; a lookup that misses must change nothing, "
      "and `traits`, `least_latency` and `takes_misses_early` must be true to the part");
}

}  // namespace detail

RATSIM_INLINE std::vector<std::string> check_contract(const MmuModel& model, const Config& base) {
  struct Size {
    std::uint32_t entries;
    std::uint32_t ways;
    std::uint32_t room;
  };
  std::vector<std::string> breaches;
  std::string refusal;
  bool accepted_any = false;
  for (const auto& [entries, ways, room] : {Size{1, 1, 1}, Size{6, 2, 3}, Size{8, 4, 2}, Size{32, 32, 64}}) {
    Config config = base;
    config.pod.stations = 2 * config.l1.shared_by;
    config.l1.entries = config.l2.entries = entries;
    config.l1.ways = config.l2.ways = ways;
    config.l1.mshrs = config.l1.mshr_targets = config.l2.mshrs = config.l2.ports = config.walker.count = room;
    try {
      static_cast<void>(AnyLinkMMU(model, config));
    } catch (const InputError& error) {
      refusal = error.what();
      continue;
    }
    accepted_any = true;
    try {
      detail::try_contract(model, config);
    } catch (const std::exception& error) {
      if (std::ranges::count(breaches, error.what()) == 0) {
        breaches.emplace_back(error.what());
      }
    }
  }
  if (!accepted_any) {
    breaches.push_back("it refuses every size that was tried: " + refusal);
  }
  return breaches;
}

}  // namespace ratsim
