#pragma once

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "ratsim/core/detail/mix.hpp"
#include "ratsim/mechanism/table_formats.hpp"
#include "ratsim/mmu/level.hpp"
#include "ratsim/mmu/walker.hpp"

namespace ratsim {

/// Sends a walk that has to queue to a second pool of walkers as well (after Trans-FW). The first answer
/// wins.
template <PageTableFormat Format = NamedTable<>>
class WalkForwarding {
 public:
  static constexpr std::string_view switch_key = "forward.walkers";
  static constexpr bool takes_misses_early = true;
  [[nodiscard]] static bool is_on(const Config& config) { return config.forward.walkers != 0; }

  explicit WalkForwarding(Setup& setup)
      : remote_(remote_config(setup.config())),
        layout_(setup.config()),
        threshold_(setup.config().forward.threshold),
        round_trip_(setup.cycles("forward.round_trip", setup.config().forward.round_trip)),
        held_(detail::checked_ratio("forward.held", setup.config().forward.held, Ratio(0), Ratio(1))),
        false_positives_(detail::checked_ratio("forward.false_positives",
                                               setup.config().forward.false_positives, Ratio(0), Ratio(1))) {}

  void request(Miss miss, LevelPort& port) {
    open_.emplace(++tickets_, Open{miss});
    miss.ticket = tickets_;
    arriving_.emplace(miss.ready, miss);
    port.pass(miss);
  }

  [[nodiscard]] bool wants(const Miss& miss) const { return open_.contains(miss.ticket); }

  void on_walk_started(const Miss& miss, Cycles /*ends*/, LevelPort& /*port*/) {
    Open& walk = open_.at(miss.ticket);
    queued_ -= walk.state == State::queued ? 1U : 0U;
    walk.state = State::started;
  }

  [[nodiscard]] std::optional<Cycles> next_event() const {
    const std::optional<Cycles> next = remote_.next_event();
    return arriving_.empty() ? next
                             : std::min(arriving_.begin()->first, next.value_or(arriving_.begin()->first));
  }

  void step(LevelPort& port) {
    AnyPageTable& table = port.page_table();
    remote_.end_reads(port.now(), [&](const FinishedWalk& walk) {
      const Miss& miss = walk.request;
      ++port.stats().walks;
      port.stats().table_reads += walk.reads;
      if (!is_held(miss)) {
        ++misdirected_;
      } else if (wants(miss)) {
        ++won_;
        fill(walked(miss, table.translate(miss.npa, miss.tenant), walk.started, walk.finished), port);
      }
    });
    for (; !arriving_.empty() && arriving_.begin()->first <= port.now(); arriving_.erase(arriving_.begin())) {
      consider(arriving_.begin()->second);
    }
    remote_.start_walks(
        port.now(), [&](const Miss& miss) { return wants(miss); },
        [&](const Miss& miss) { return table.leaf_level_of(miss.npa, miss.tenant); },
        [](const Miss& /*miss*/, Cycles /*ends*/) {});
  }

  void fill(Fill fill, LevelPort& port) {
    const auto found = open_.find(fill.miss.ticket);
    if (found == open_.end()) {
      return;
    }
    fill.miss = found->second.miss;
    if (!fill.provisional) {
      queued_ -= found->second.state == State::queued ? 1U : 0U;
      open_.erase(found);
    }
    port.answer(fill);
  }

  void invalidate(const Scope& scope) { remote_.invalidate(scope); }

  void report(Counters& counters) const {
    counters.add("forward.sent", sent_);
    counters.add("forward.won", won_);
    counters.add("forward.misdirected", misdirected_);
    remote_.report(counters);
  }

 private:
  enum class State : std::uint8_t { on_its_way, queued, started };
  struct Open {
    Miss miss;
    State state = State::on_its_way;
  };

  [[nodiscard]] static Config remote_config(Config config) {
    config.walker.count = detail::checked_count(switch_key, config.forward.walkers);
    config.walker.order = OldestFirst::name;
    config.isolation.walker_partitions = 1;
    return config;
  }

  [[nodiscard]] std::uint64_t hash_of(const Miss& miss) const {
    return detail::mix(layout_.page_of(miss.npa, miss.tenant).bits());
  }
  [[nodiscard]] bool is_held(const Miss& miss) const {
    return hash_of(miss) % Ratio::one < held_.millionths();
  }

  /// The local walkers have had their chance in this cycle.
  void consider(const Miss& miss) {
    const auto found = open_.find(miss.ticket);
    if (found == open_.end() || found->second.state == State::started) {
      return;
    }
    found->second.state = State::queued;
    if (++queued_ > threshold_ &&
        (is_held(miss) || detail::mix(hash_of(miss)) % Ratio::one < false_positives_.millionths())) {
      ++sent_;
      remote_.request(miss.after(round_trip_));
    }
  }

  Walker<Format, OldestFirst> remote_;
  TableLayout layout_;
  std::uint32_t threshold_;
  Cycles round_trip_;
  Ratio held_;
  Ratio false_positives_;
  std::unordered_map<std::uint64_t, Open> open_;  // by ticket, until the first answer
  std::multimap<Cycles, Miss> arriving_;
  std::uint64_t tickets_ = 0;
  std::uint64_t queued_ = 0;
  std::uint64_t sent_ = 0;
  std::uint64_t won_ = 0;
  std::uint64_t misdirected_ = 0;
};

}  // namespace ratsim
