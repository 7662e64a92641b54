#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <string_view>
#include <tuple>
#include <utility>

#include "ratsim/mmu/request.hpp"
#include "ratsim/report/detail/time_bins.hpp"
#include "ratsim/sim/step_event.hpp"

// What a timeline keeps of one GPU. None of it depends on the order in which records come.
namespace ratsim::detail {

/// The entries with the lowest keys.
template <std::totally_ordered Key, std::copyable Value>
struct Earliest {
  std::size_t most;
  std::map<Key, Value> kept{};
  bool cut = false;

  void add(const Key& key, const Value& value) {
    kept.emplace(key, value);
    if (kept.size() > most) {
      kept.erase(std::prev(kept.end()));
      cut = true;
    }
  }
};

/// The first stretches in which a queue holds anything.
struct BusySpells {
  std::size_t most;
  std::map<Cycles, Cycles> spells{};  // begin to end
  /// Nothing is known from here on.
  Cycles horizon = never<Cycles>;

  void add(Cycles begin, Cycles end) {
    if (begin >= horizon) {
      return;
    }
    auto spell = spells.upper_bound(begin);
    if (spell == spells.begin() || std::prev(spell)->second < begin) {
      spell = spells.emplace(begin, end).first;
    } else {
      --spell;
    }
    for (auto next = std::next(spell); next != spells.end() && next->first <= end;
         next = spells.erase(next)) {
      end = later(end, next->second);
    }
    spell->second = later(spell->second, end);
    if (spells.size() > most) {
      horizon = std::prev(spells.end())->first;
      spells.erase(horizon);
    }
  }
};

enum class Queue : std::uint8_t { input, l2, walker, walking };
inline constexpr std::array<std::string_view, 4> queue_names = {"input queues", "L2 queue", "walker queue",
                                                                "walks under way"};

/// The entries and exits of each queue in one stretch. Their net count and the net sum of their cycles give
/// the mean depth, however long a wait is. The sums may wrap.
struct DepthChanges {
  std::array<std::uint64_t, queue_names.size()> count{};
  std::array<std::uint64_t, queue_names.size()> cycles{};

  void merge(const DepthChanges& other) {
    for (std::size_t queue = 0; queue < count.size(); ++queue) {
      count.at(queue) += other.count.at(queue);
      cycles.at(queue) += other.cycles.at(queue);
    }
  }
};

struct GpuTracks {
  explicit GpuTracks(std::size_t most) : steps{most}, walks{most}, stalls{{{most}, {most}, {most}}} {}

  struct Step {
    Picoseconds delivered;
    Picoseconds complete;
    std::uint64_t faults;
  };

  /// By start and id.
  Earliest<std::pair<Picoseconds, std::uint64_t>, Step> steps;
  /// By start, address and tenant.
  Earliest<std::tuple<Cycles, Npa, TenantId>, Completion> walks;
  std::array<BusySpells, 3> stalls;
  TimeBins<DepthChanges> depths{256};

  void add(const StepEvent& event) {
    const std::pair key(event.started, event.id);
    if (event.milestone == Milestone::delivered) {
      steps.add(key, {event.time, event.time, event.faults});
    } else if (const auto found = steps.kept.find(key); found != steps.kept.end()) {
      found->second = {found->second.delivered, event.time, event.faults};
    }
  }

  void add(const Completion& done) {
    const LatencyParts& parts = done.parts;
    wait(Queue::input, done.request.arrival, parts.input_queue);
    if (done.outcome == Outcome::l1_hit || done.outcome == Outcome::l1_merge) {
      return;
    }
    const Cycles missed = done.accepted() + parts.l1;
    wait(Queue::l2, missed, parts.l2_queue);
    if (done.outcome == Outcome::walk) {
      const Cycles ready = missed + parts.l2_queue + parts.l2;
      wait(Queue::walker, ready, parts.walker_queue);
      wait(Queue::walking, ready + parts.walker_queue, parts.walk);
      walks.add({ready + parts.walker_queue, done.request.npa, done.request.tenant}, done);
    }
  }

 private:
  void wait(Queue queue, Cycles begin, Cycles length) {
    if (length == Cycles{}) {
      return;
    }
    const auto at = static_cast<std::size_t>(queue);
    DepthChanges& entry = depths.at(begin);
    ++entry.count.at(at);
    entry.cycles.at(at) += ticks(begin);
    DepthChanges& exit = depths.at(begin + length);
    --exit.count.at(at);
    exit.cycles.at(at) -= ticks(begin + length);
    if (queue != Queue::walking) {
      stalls.at(at).add(begin, begin + length);
    }
  }
};

}  // namespace ratsim::detail
