#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/mmu/mmu_storage.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline MmuParts parts_for(const MmuModel& model, const Config& config) {
  Setup setup(config);
  MmuParts parts = model.make_parts(setup);
  if (parts.levels.empty()) {
    throw InputError("a Link MMU needs a level below its L1s");
  }
  return parts;
}

[[nodiscard]] inline Cycles l1_latency_of(const Config& config) {
  const Clock clock = checked_clock(config);
  const Cycles check = checked_cycles("isolation.check_latency", config.isolation.check_latency, clock);
  return checked_nonzero_cycles("l1.latency", config.l1.latency, clock) +
         (config.isolation.check ? check : Cycles{});
}

[[noreturn, gnu::noinline]] inline void refuse_request(const TableLayout& layout, const Request& request,
                                                       Cycles earliest) {
  layout.check(request.npa);
  throw InputError(fmt::format("a request arrives in cycle {}, but its station takes only cycles {} to {}",
                               request.arrival.count(), earliest.count(), max_ticks));
}

[[noreturn, gnu::noinline]] inline void refuse_advance(Cycles from, Cycles to) {
  throw InputError(fmt::format("cannot advance from cycle {} to cycle {}", from.count(), to.count()));
}

[[noreturn, gnu::noinline]] inline void refuse_station(StationId station, StationId stations) {
  throw InputError(fmt::format("station {} does not exist; pod.stations is {}", station, stations));
}

}  // namespace detail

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
    expect_work(station, cycle);
    return *mmu_->station_at(station).prefetch;
  }

  AnyLinkMMU* mmu_;
};

RATSIM_INLINE AnyLinkMMU::AnyLinkMMU(const MmuModel& model, const Config& config, const HostOptions& options)
    : AnyLinkMMU(detail::parts_for(model, with_sized_latencies(config)), with_sized_latencies(config),
                 options) {}

RATSIM_INLINE AnyLinkMMU::AnyLinkMMU(detail::MmuParts parts, const Config& config, const HostOptions& options)
    : levels_(std::move(parts.page_table), std::move(parts.levels)),
      steps_(detail::checked_stations(config) / config.l1.shared_by),
      events_(steps_),
      stations_(config.pod.stations),
      shared_by_(config.l1.shared_by),
      l1_latency_(detail::l1_latency_of(config)),
      queue_limit_(options.input_queue ? detail::checked_count("input_queue", *options.input_queue)
                                       : SIZE_MAX),
      checks_(config.isolation.check),
      guided_(config.prefetch.guide != GuideSource::none),
      keeps_records_(options.records || checks_ || config.mmu.ordering == Ordering::station),
      short_cuts_(options.short_cuts),
      runs_ahead_(short_cuts_ && !checks_ && !parts.prefetcher && config.l1.shared_by == 1),
      hears_other_fills_(parts.prefetcher && parts.prefetcher->hears_other_fills),
      hears_ends_(parts.prefetcher && parts.prefetcher->hears_ends),
      prompt_(l1_latency_) {
  if (stations_ % config.l1.shared_by != 0) {
    throw ConfigError("l1.shared_by", fmt::format("{} does not divide pod.stations, which is {}",
                                                  config.l1.shared_by, stations_));
  }
  l1s_.reserve(stations_ / config.l1.shared_by);
  std::vector<detail::Station> group;
  for (StationId number = 0; number < stations_; ++number) {
    detail::Station& station = group.emplace_back(number, config, l1_latency_);
    if (parts.prefetcher) {
      station.prefetch = detail::Cloned<detail::PrefetchUnit>(std::in_place_type<detail::PrefetchUnit>,
                                                              config, number, parts.prefetcher);
    }
    if (group.size() == config.l1.shared_by) {
      l1s_.emplace_back(config, l1_latency_, parts.l1, parts.l1_mshrs, std::exchange(group, {}));
    }
  }
  if (!checks_ && !config.isolation.grants.empty()) {
    throw ConfigError("isolation.grants", "would change nothing, as isolation.check is false");
  }
  for (const Grant& given : config.isolation.grants) {
    try {
      permissions_.add(given);
    } catch (const InputError& error) {
      throw ConfigError("isolation.grants", error.what());
    }
  }
}

RATSIM_INLINE AnyLinkMMU::AnyLinkMMU(const AnyLinkMMU& other) = default;
RATSIM_INLINE AnyLinkMMU::AnyLinkMMU(AnyLinkMMU&& other) noexcept = default;
RATSIM_INLINE AnyLinkMMU& AnyLinkMMU::operator=(AnyLinkMMU&& other) noexcept = default;
RATSIM_INLINE AnyLinkMMU::~AnyLinkMMU() = default;

RATSIM_INLINE std::uint64_t AnyLinkMMU::unmap(Npa npa, Bytes bytes, TenantId tenant) {
  check_nothing_ahead();
  levels_.page_table().unmap(npa, bytes, tenant);
  return shoot_down({.tenant = tenant, .npa = npa, .bytes = bytes});
}

RATSIM_INLINE std::uint64_t AnyLinkMMU::remap(const Mapping& mapping) {
  check_nothing_ahead();
  levels_.page_table().remap(mapping);
  return shoot_down({.tenant = mapping.tenant, .npa = mapping.npa, .bytes = mapping.bytes});
}

RATSIM_INLINE std::uint64_t AnyLinkMMU::shoot_down(const Scope& scope) {
  check_nothing_ahead();
  if (scope.bytes == 0_B) {
    throw InputError("a shootdown needs at least one byte");
  }
  levels_.invalidate(scope);
  next_event_ = std::min(next_event_, levels_.next_event());
  for (StationId number = 0; number < stations_; ++number) {
    station_at(number).shoot_down(scope, now_);
    wake(l1_of(number));
  }
  return ++shootdowns_;
}

RATSIM_INLINE std::uint64_t AnyLinkMMU::shootdowns_completed() const {
  std::uint64_t completed = shootdowns_;
  for (StationId number = 0; number < stations_; ++number) {
    completed = std::min(completed, station_at(number).fences.completed());
  }
  return completed;
}

RATSIM_INLINE void AnyLinkMMU::grant(const Grant& given) {
  if (!checks_) {
    throw ConfigError("isolation.check", "is false, so a grant would change nothing");
  }
  permissions_.add(given);
}

RATSIM_INLINE void AnyLinkMMU::guide(StationId station, const std::vector<PageStream>& streams) {
  guided(station).set_cycle(now_);
  guided(station).guide(streams);
  station_at(station).free_from = detail::later(station_at(station).free_from, now_);
  wake(l1_of(station));
}

RATSIM_INLINE std::vector<PageStream> AnyLinkMMU::take_profile(StationId station) {
  return guided(station).take_profile();
}

RATSIM_INLINE bool AnyLinkMMU::submit(const Request& request) {
  detail::Station& station = station_at(request.station);
  check(request, std::max({now_, station.last_fed, run_ahead_to_}));
  if (queued(request.station) >= queue_limit_) {
    return false;
  }
  ++in_flight_;
  last_submitted_ = std::max(last_submitted_, request.arrival);
  if (!hit_promptly(request)) {
    station.enqueue(request);
    wake(l1_of(request.station));
  }
  return true;
}

RATSIM_INLINE std::span<const Completion> AnyLinkMMU::advance(Cycles cycle) {
  completions_.clear();
  auto collect = [this](const Completion& completion) { completions_.push_back(completion); };
  EachRecord<decltype(collect)> sink(collect);
  check_advance(cycle);
  prompt_.take_until(cycle, [&](const Completion& record) {
    count_prompt_hit(record);
    collect(record);
  });
  advance_to(cycle, false, sink);
  return sorted_completions();
}

RATSIM_INLINE std::span<const Completion> AnyLinkMMU::drain() {
  completions_.clear();
  drain([this](const Completion& completion) { completions_.push_back(completion); });
  return sorted_completions();
}

RATSIM_INLINE std::size_t AnyLinkMMU::queued(StationId station) const {
  const detail::Station& found = station_at(station);
  return found.input.size() + (found.prompt_hit == now_ ? 1 : 0);
}

RATSIM_INLINE MmuStats AnyLinkMMU::stats() const {
  MmuStats total = levels_.stats();
  total.latency = latency_;
  for (const detail::L1Cache& l1 : l1s_) {
    l1.report(total);
    for (const detail::Station& station : l1.stations()) {
      total += station.stats;
      if (station.prefetch) {
        station.prefetch->report(total);
      }
    }
  }
  return total;
}

RATSIM_INLINE GpuStats AnyLinkMMU::stats_by_station() const {
  GpuStats all{.mmu = stats()};
  for (StationId number = 0; number < stations_; ++number) {
    all.stations.push_back(station_at(number).stats);
  }
  return all;
}

RATSIM_INLINE void AnyLinkMMU::forget_peaks() {
  levels_.forget_peaks();
  for (detail::L1Cache& l1 : l1s_) {
    l1.forget_peaks();
  }
}

RATSIM_INLINE void AnyLinkMMU::feed(std::span<const Request> requests, BatchSink& sink) {
  deliver_prompt_hits(sink);
  detail::Outputs out = outputs_for(sink);
  while (!requests.empty()) {
    detail::Station& station = station_at(requests.front().station);
    Cycles earliest = std::max({now_, station.last_fed, run_ahead_to_, station.last_queued()});
    std::size_t count = 0;
    for (; count < requests.size() && requests[count].station == station.number; ++count) {
      check(requests[count], std::exchange(earliest, requests[count].arrival));
    }
    station.last_fed = earliest;
    in_flight_ += count;
    const std::uint32_t l1 = l1_of(station.number);
    const std::size_t accepted = station.input.empty() ? run_ahead(l1s_[l1], requests.first(count), out) : 0;
    if (accepted < count) {
      station.input.back().append(requests.subspan(accepted, count - accepted));
      wake(l1);
    }
    requests = requests.subspan(count);
  }
}

RATSIM_INLINE void AnyLinkMMU::advance(Cycles cycle, BatchSink& sink) {
  check_advance(cycle);
  run_ahead_to_ = last_submitted_;
  deliver_prompt_hits(sink);
  advance_to(cycle, true, sink);
}

RATSIM_INLINE void AnyLinkMMU::drain(BatchSink& sink) {
  deliver_prompt_hits(sink);
  detail::Outputs out = outputs_for(sink);
  run(detail::never<Cycles> - 1_cycles, true, out);
  if (in_flight_ > 0) {
    throw InputError("a level never answered a miss");
  }
  // Prefetches and shootdowns may have gone on for longer than any request.
  now_ = std::max({now_, last_delivered_, levels_.last_event()});
  for (StationId number = 0; number < stations_; ++number) {
    now_ = std::max(now_, station_at(number).free_from);
  }
}

RATSIM_INLINE std::optional<HitStream> AnyLinkMMU::begin_hits(StationId station) {
  return runs_ahead_ && !keeps_records_ ? l1s_[l1_of(station)].begin_hits(latency_) : std::nullopt;
}

RATSIM_INLINE void AnyLinkMMU::end_hits(StationId station, const HitStream& hits) {
  l1s_[l1_of(station)].end_hits(hits, latency_);
}

RATSIM_INLINE void AnyLinkMMU::move_queues(Workspace& workspace, detail::Loan loan) {
  workspace.stations.resize(std::max<std::size_t>(workspace.stations.size(), stations_));
  for (StationId number = 0; number < stations_; ++number) {
    station_at(number).move_into(workspace.stations[number], loan, now_);
  }
  if (in_flight_ == 0) {
    records_ = {};
  }
}

RATSIM_INLINE std::uint32_t AnyLinkMMU::l1_of(StationId station) const {
  if (station >= stations_) [[unlikely]] {
    detail::refuse_station(station, stations_);
  }
  return shared_by_.value() == 1 ? station : static_cast<std::uint32_t>(shared_by_.divide(station));
}

RATSIM_INLINE detail::Station& AnyLinkMMU::station_at(StationId number) {
  const std::uint32_t l1 = l1_of(number);
  return l1s_[l1].stations()[number - l1 * shared_by_.value()];
}

RATSIM_INLINE const detail::Station& AnyLinkMMU::station_at(StationId number) const {
  const std::uint32_t l1 = l1_of(number);
  return l1s_[l1].stations()[number - l1 * shared_by_.value()];
}

RATSIM_INLINE detail::PrefetchUnit& AnyLinkMMU::guided(StationId station) {
  detail::Station& found = station_at(station);
  if (!guided_) {
    throw ConfigError("prefetch.guide", "is none, so the stations take no guide");
  }
  return *found.prefetch;
}

RATSIM_INLINE detail::Outputs AnyLinkMMU::outputs_for(BatchSink& sink) {
  Workspace* const lent = sink.workspace();
  return {latency_, keeps_records_ ? &records_ : nullptr, lent != nullptr ? *lent : workspace_, sink};
}

RATSIM_INLINE void AnyLinkMMU::check_nothing_ahead() const {
  for (StationId number = 0; runs_ahead_ && number < stations_; ++number) {
    if (std::max(station_at(number).last_fed, run_ahead_to_) > now_) {
      throw InputError(
          "the batch calls may have completed requests that arrive later; advance to the last of them before "
          "a shootdown");
    }
  }
}

RATSIM_INLINE void AnyLinkMMU::check(const Request& request, Cycles earliest) const {
  const TableLayout& layout = page_table().layout();
  if (request.arrival < earliest || request.arrival > Cycles(max_ticks) || !layout.contains(request.npa))
      [[unlikely]] {
    detail::refuse_request(layout, request, earliest);
  }
}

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

RATSIM_INLINE void AnyLinkMMU::check_advance(Cycles cycle) const {
  if (cycle < now_ || cycle > Cycles(2 * max_ticks)) [[unlikely]] {
    detail::refuse_advance(now_, cycle);
  }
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
    steps_.for_each_before(last, [&](std::uint32_t l1) { l1s_[l1].prefetch(); });
  }
  for (Cycles start = detail::earlier(steps_.first(), levels_.next_event()); start < last;) {
    // A miss reaches the levels only after the L1's latency, and they know their fills a while before those
    // are due. For that long the two sides can run apart.
    const Cycles from = detail::earlier(start + l1_latency_, last);
    levels_.run_through(from - 1_cycles, upward);
    const Cycles stop = short_cuts_ ? detail::earlier(last, levels_.fills_known(from)) : from;
    steps_.for_each_before(stop, [&](std::uint32_t l1) { steps_.set(l1, l1s_[l1].run(stop, out)); });
    if (!out.workspace.misses.input().empty()) {
      levels_.request(out.workspace.misses.sorted(), upward);
    }
    start = stop == last ? last : detail::later(stop, detail::earlier(steps_.first(), levels_.next_event()));
  }
  levels_.run_through(last, upward);
  events_.for_each_before(ahead ? detail::never<Cycles> : last + 1_cycles, [&](std::uint32_t l1) {
    if (events_[l1] <= last || steps_[l1] < detail::never<Cycles>) {
      settle(l1, last, ahead, out);
    }
  });
  next_event_ = detail::earlier(levels_.next_event(), events_.first());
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

RATSIM_INLINE std::span<const Completion> AnyLinkMMU::sorted_completions() {
  if (completions_.size() > 1) {
    std::ranges::sort(completions_, {}, [](const Completion& completion) {
      return std::tuple(completion.done.count(), completion.accepted().count(), completion.request.station);
    });
  }
  return completions_;
}

}  // namespace ratsim
