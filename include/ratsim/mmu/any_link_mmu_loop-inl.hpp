#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/mmu/detail/l1_cache.hpp"
#include "ratsim/mmu/detail/level_chain.hpp"

// The main loop of an `AnyLinkMMU`, and its short cuts.
namespace ratsim {

/// Carries the first level's answers to the stations.
class AnyLinkMMU::Upward final : public detail::Stations {
 public:
  explicit Upward(AnyLinkMMU& mmu) : mmu_(&mmu) {}

  void receive(const Fill& fill) override {
    if (fill.provisional || fill.miss.cause == Cause::l2_prefetch) [[unlikely]] {
      return;
    }
    const Cycles due = fill.due + fill.penalty;
    mmu_->l1s_[expect_work(fill.miss.station, due)].receive(fill);
    for (StationId other = 0; mmu_->hears_other_fills_ && fill.translation && other < mmu_->stations_;
         ++other) {
      if (other != fill.miss.station) {
        unit_of(other, due)
            .receive(
                {mmu_->page_table().layout().page_of(fill.miss.npa).page(), fill.miss.at(due), fill.outcome},
                fill.order);
      }
    }
  }

  void receive(const PrefetchEnd& end) override {
    if (mmu_->hears_ends_) {
      unit_of(end.station, end.cycle).receive(end);
    }
  }

 private:
  /// Returns the number of the station's L1.
  std::uint32_t expect_work(StationId station, Cycles cycle) {
    const std::uint32_t l1 = mmu_->l1_of(station);
    mmu_->steps_.bring_forward(l1, cycle);
    mmu_->events_.bring_forward(l1, cycle);
    return l1;
  }

  [[nodiscard]] detail::PrefetchUnit& unit_of(StationId station, Cycles cycle) {
    return mmu_->l1s_[expect_work(station, cycle)].prefetch_unit(station);
  }

  AnyLinkMMU* mmu_;
};

RATSIM_INLINE void AnyLinkMMU::wake(std::uint32_t l1) {
  const Cycles accept = l1s_[l1].next_accept();
  steps_.bring_forward(l1, accept);
  // `advance(t)` stops short of cycle t's acceptances, so they show in the next cycle.
  events_.bring_forward(l1, accept + 1_cycles);
  next_event_ = detail::earlier(next_event_, events_[l1]);
}

/// Accepts a request of this very cycle at once, if it hits and nothing can come before it.
RATSIM_INLINE bool AnyLinkMMU::hit_promptly(const Request& request) {
  if (!runs_ahead_ || !keeps_records_ || request.arrival != now_) {
    return false;
  }
  const Translation* const found = l1s_[request.station].accept_prompt_hit(request);
  if (found != nullptr) {
    prompt_.add(request, found->apply(request.npa));
    ++requests_run_ahead_;
  }
  return found != nullptr;
}

RATSIM_INLINE void AnyLinkMMU::count_prompt_hit(const Completion& record) {
  l1s_[record.request.station].stations().front().tally(latency_).count_hits({}, l1_latency_, 1);
  --in_flight_;
  last_delivered_ = detail::later(last_delivered_, record.done);
}

/// A batch call may give records early, and these come before all others of their stations.
RATSIM_INLINE void AnyLinkMMU::deliver_prompt_hits(BatchSink& sink) {
  prompt_.take_until(detail::never<Cycles>, [&](const Completion& record) {
    count_prompt_hit(record);
    const Finished finished{record.done, record.request.arrival, record.request.id};
    sink.take(record.request.station, std::span(&finished, 1), std::span(&record, 1));
  });
}

RATSIM_INLINE void AnyLinkMMU::advance_to(Cycles cycle, bool ahead, BatchSink& sink) {
  if (cycle >= next_event_) {
    detail::Outputs out = outputs_for(sink);
    run(cycle, ahead, out);
  }
  now_ = cycle;
}

/// Runs every step of the cycles before `last`, and all but the acceptances of `last` itself.
RATSIM_INLINE void AnyLinkMMU::run(Cycles last, bool ahead, detail::Outputs& out) {
  Upward upward(*this);
  if (ahead) {
    steps_.for_each_before(last, [&](std::uint32_t l1) { l1s_[l1].warm_host_cache(); });
  }
  // No step comes sooner than the cycle before the next event.
  for (Cycles start = next_event_ - 1_cycles; start < last;) {
    // A miss reaches the levels only after the L1's latency, and they know their fills a while before those
    // are due. For that long the two sides can run apart.
    const Cycles from = detail::earlier(start + l1_latency_, last);
    levels_->run_through(from - 1_cycles, upward);
    const Cycles stop = short_cuts_ && from < last ? detail::earlier(last, levels_->fills_known(from)) : from;
    steps_.for_each_before(stop, [&](std::uint32_t l1) { steps_.set(l1, l1s_[l1].run(stop, out)); });
    if (!out.workspace.misses.input().empty()) {
      levels_->request(out.workspace.misses.sorted(), upward);
    }
    start = stop == last ? last : detail::later(stop, detail::earlier(steps_.first(), levels_->next_event()));
  }
  levels_->run_through(last, upward);
  events_.for_each_before(ahead ? detail::never<Cycles> : last + 1_cycles, [&](std::uint32_t l1) {
    if (events_[l1] <= last || steps_[l1] < detail::never<Cycles>) {
      settle(l1, last, ahead, out);
    }
  });
  next_event_ = detail::earlier(levels_->next_event(), events_.first());
}

/// Takes an L1's fills of cycle `last`, and hands out what is done.
RATSIM_INLINE void AnyLinkMMU::settle(std::uint32_t number, Cycles last, bool ahead, detail::Outputs& out) {
  detail::L1Cache& l1 = l1s_[number];
  if (steps_[number] <= last) {
    l1.take_fills(last, out);
  }
  l1.resolve(last, out);
  Cycles done = detail::never<Cycles>;
  for (detail::Station& station : l1.stations()) {
    if (ahead) {
      station.input.pop(run_ahead(l1, station.input.items(), out));
    }
    deliver(station, last, out);
    station.fences.release(last);
    done = std::min({done, station.finished.next_done(), station.fences.held_until()});
  }
  const Cycles accept = l1.next_accept();
  steps_.set(number, detail::earlier(accept, l1.next_fill()));
  events_.set(number, std::min({done, accept + 1_cycles, l1.next_fill()}));
}

/// Completes the leading requests that hit, if nothing can change the L1, and returns how many they are.
RATSIM_INLINE std::size_t AnyLinkMMU::run_ahead(detail::L1Cache& l1, std::span<const Request> requests,
                                                detail::Outputs& out) {
  if (!runs_ahead_ || !l1.undisturbed()) {
    return 0;
  }
  detail::Station& station = l1.stations().front();
  const std::size_t count = l1.accept(station, requests, detail::never<Cycles>, true, out);
  requests_run_ahead_ += count;
  // Any request that is accepted later is done no sooner than this.
  deliver(station, station.free_from + l1_latency_, out);
  return count;
}

RATSIM_INLINE void AnyLinkMMU::deliver(detail::Station& station, Cycles last, detail::Outputs& out) {
  if (station.finished.next_done() > last) {
    return;
  }
  station.finished.deliver(last, out.workspace, [&](std::span<const Finished> finished) {
    detail::Buffer<Completion>& records = out.workspace.records;
    records.resize(keeps_records_ ? finished.size() : 0);
    for (std::size_t at = 0; at < records.size(); ++at) {
      Completion& record = records[at] = records_[finished[at].record];
      records_.remove(finished[at].record);
      if (checks_ && !permissions_.allow(record.request)) {
        ++station.stats.denied;
        record.denied = true;
        record.spa.reset();
      }
      if (record.faulted()) {
        ++station.stats.faults;
        out.sink.on_fault(record.request.id);
      }
      station.tally(latency_).count(record.outcome, record.waited_for, record.parts);
    }
    in_flight_ -= finished.size();
    last_delivered_ = std::max(last_delivered_, finished.back().done);
    out.sink.take(station.number, finished, records.items());
  });
}

}  // namespace ratsim
