#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/core/detail/index_set.hpp"
#include "ratsim/mmu/detail/bare_queues.hpp"
#include "ratsim/mmu/detail/batch_access.hpp"

namespace ratsim::detail {

[[nodiscard]] inline std::uint64_t ready_tick(const Miss& miss) { return ticks(miss.ready); }

/// One thread's memory for `BareBatches`.
struct BareScratch {
  /// A station has queues only while it has misses, so the same few serve MMU after MMU and stay in the
  /// cache.
  std::vector<std::vector<BareQueues>> spare_queues;
  std::vector<BareQueues::Room> rooms;  // by station
  std::vector<Answer> answers;
  TimeSorter<Miss, ready_tick> misses;
  BareQueues::Room due;
  DoneSorter done;
};

/// Runs a `LinkMMU` on batches that need no records. Its stations must be plain, and it takes no other calls
/// until `idle`. Its tables, shared levels and counts are the ones that are used.
class BareBatches {
 public:
  explicit BareBatches(const Config& config)
      : spec_{.registers = config.l1.mshrs, .targets = config.l1.mshr_targets},
        queues_(config.pod.stations),
        busy_(config.pod.stations) {}

  [[nodiscard]] bool busy(StationId station) const { return !queues_[station].empty(); }

  /// Where to append a station's requests, in order of arrival and none before the last `advance`.
  [[nodiscard]] Buffer<BareRequest>& input(StationId station, BareScratch& scratch) {
    if (!busy(station)) {
      if (scratch.spare_queues.empty()) {
        scratch.spare_queues.emplace_back(1, BareQueues(spec_));
      }
      queues_[station] = std::move(scratch.spare_queues.back());
      scratch.spare_queues.pop_back();
      queues_[station].front().move_house(scratch.rooms[station]);
      busy_.insert(station);
    }
    return queues_[station].front().input();
  }

  /// Runs the cycles before `end`, and returns one before which nothing else happens.
  template <MmuPolicy Policy>
  Cycles advance(LinkMMU<Policy>& mmu, Cycles end, BareScratch& scratch, BareHost& host) {
    SharedLevelsOf<Policy>& shared = BatchAccess::shared(mmu);
    const Cycles l1_latency = BatchAccess::station(mmu, 0).latency();
    Cycles start = next_step(mmu);
    while (start < end) {
      // A miss reaches the L2 after the L1's latency, and no answer comes sooner than the L2's latency after
      // that, unless a walk ends. For that long the two sides can run apart.
      run_shared(mmu, earlier(start + l1_latency, end) - 1_cycles, scratch);
      const Cycles stop = std::min({end, start + l1_latency + shared.latency(), shared.next_walk_event()});
      run_stations(mmu, stop, scratch, host);
      start = later(stop, next_step(mmu));
    }
    run_shared(mmu, end - 1_cycles, scratch);
    Cycles next = next_step(mmu);
    busy_.for_each([&](StationId number) {
      BareQueues& queues = queues_[number].front();
      Station<Policy>& station = BatchAccess::station(mmu, number);
      queues.run_ahead(station, BatchAccess::stats(mmu));
      if (const auto done =
              queues.deliver(end, station, BatchAccess::stats(mmu), scratch.due, scratch.done, host);
          !done.empty()) {
        host.take(number, done);
      }
      next = next > end ? earlier(next, queues.next_done()) : next;
      if (queues.idle()) {
        queues.move_house(scratch.rooms[number]);
        std::vector<BareQueues> spare = std::exchange(queues_[number], {});
        if (scratch.spare_queues.size() < most_spare) {
          scratch.spare_queues.push_back(std::move(spare));
        }
        busy_.erase(number);
      }
    });
    return next;
  }

  // A batch comes between these two. Meanwhile the queues use the thread's memory, which is large and in the
  // cache.

  void resume(BareScratch& scratch) {
    scratch.rooms.resize(queues_.size());
    busy_.for_each([&](StationId number) { queues_[number].front().prefetch(); });
    pause(scratch);
  }

  void pause(BareScratch& scratch) {
    busy_.for_each([&](StationId number) { queues_[number].front().move_house(scratch.rooms[number]); });
  }

 private:
  static constexpr std::size_t most_spare = 1024;
  template <MmuPolicy Policy>
  [[nodiscard]] Cycles next_step(LinkMMU<Policy>& mmu) const {
    Cycles first = BatchAccess::shared(mmu).next_event();
    busy_.for_each([&](StationId number) {
      first =
          earlier(first, queues_[number].front().next_step(BatchAccess::station(mmu, number).free_from()));
    });
    return first;
  }

  template <MmuPolicy Policy>
  void run_shared(LinkMMU<Policy>& mmu, Cycles last, BareScratch& scratch) {
    const auto receive = [&](const Answer& answer) { queues_[answer.miss.station].front().receive(answer); };
    BatchAccess::shared(mmu).run_through(last, BatchAccess::stats(mmu), scratch.answers, receive);
    std::ranges::for_each(scratch.answers, receive);
    scratch.answers.clear();
  }

  template <MmuPolicy Policy>
  void run_stations(LinkMMU<Policy>& mmu, Cycles stop, BareScratch& scratch, BareHost& host) {
    const unsigned page_shift = mmu.page_table().layout().page_shift();

    busy_.for_each([&](StationId number) {
      Station<Policy>& station = BatchAccess::station(mmu, number);
      if (BareQueues& queues = queues_[number].front(); queues.next_step(station.free_from()) < stop) {
        queues.run(stop, station, number, page_shift, BatchAccess::stats(mmu), scratch.misses.input(), host);
      }
    });
    BatchAccess::shared(mmu).queue_in_order(scratch.misses.sorted());
  }

  MshrSpec spec_;
  std::vector<std::vector<BareQueues>> queues_;  // one or none for each station
  IndexSet busy_;
};

}  // namespace ratsim::detail
