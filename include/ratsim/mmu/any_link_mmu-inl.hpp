#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/mmu/detail/l1_cache.hpp"
#include "ratsim/mmu/detail/level_chain.hpp"
#include "ratsim/mmu/mmu_storage.hpp"

// The calls that a host makes on an `AnyLinkMMU`, and their checks.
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

[[gnu::noinline]] inline void sort_completions(std::span<Completion> completions) {
  std::ranges::sort(completions, {}, [](const Completion& completion) {
    return std::tuple(completion.done.count(), completion.accepted().count(), completion.request.station);
  });
}

}  // namespace detail

RATSIM_INLINE AnyLinkMMU::AnyLinkMMU(const MmuModel& model, const Config& config, const HostOptions& options)
    : AnyLinkMMU(detail::parts_for(model, with_sized_latencies(config)), with_sized_latencies(config),
                 options) {}

RATSIM_INLINE AnyLinkMMU::AnyLinkMMU(detail::MmuParts parts, const Config& config, const HostOptions& options)
    : levels_(std::in_place_type<detail::LevelChain>, std::move(parts.page_table), std::move(parts.levels)),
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
  for (StationId first = 0; first < stations_; first += config.l1.shared_by) {
    l1s_.emplace_back(config, l1_latency_, first, parts);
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

RATSIM_INLINE void AnyLinkMMU::map(const Mapping& mapping) { levels_->page_table().map(mapping); }
RATSIM_INLINE void AnyLinkMMU::map_all() { levels_->page_table().map_all(); }
RATSIM_INLINE const AnyPageTable& AnyLinkMMU::page_table() const { return levels_->page_table(); }

RATSIM_INLINE std::uint64_t AnyLinkMMU::unmap(Npa npa, Bytes bytes, TenantId tenant) {
  check_nothing_ahead();
  levels_->page_table().unmap(npa, bytes, tenant);
  return shoot_down({.tenant = tenant, .npa = npa, .bytes = bytes});
}

RATSIM_INLINE std::uint64_t AnyLinkMMU::remap(const Mapping& mapping) {
  check_nothing_ahead();
  levels_->page_table().remap(mapping);
  return shoot_down({.tenant = mapping.tenant, .npa = mapping.npa, .bytes = mapping.bytes});
}

RATSIM_INLINE std::uint64_t AnyLinkMMU::shoot_down(const Scope& scope) {
  check_nothing_ahead();
  if (scope.bytes == 0_B) {
    throw InputError("a shootdown needs at least one byte");
  }
  levels_->invalidate(scope);
  next_event_ = std::min(next_event_, levels_->next_event());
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
  if (station.queued(now_) >= queue_limit_) {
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
  return station_at(station).queued(now_);
}

RATSIM_INLINE Cycles AnyLinkMMU::free_from(StationId station) const { return station_at(station).free_from; }

RATSIM_INLINE MmuStats AnyLinkMMU::stats() const {
  MmuStats total = levels_->stats();
  total.latency = latency_;
  for (const detail::L1Cache& l1 : l1s_) {
    l1.report(total);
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
  levels_->forget_peaks();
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
  now_ = std::max({now_, last_delivered_, levels_->last_event()});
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
  return const_cast<detail::Station&>(std::as_const(*this).station_at(number));
}

RATSIM_INLINE const detail::Station& AnyLinkMMU::station_at(StationId number) const {
  const std::uint32_t l1 = l1_of(number);
  return l1s_[l1].stations()[number - l1 * shared_by_.value()];
}

RATSIM_INLINE detail::PrefetchUnit& AnyLinkMMU::guided(StationId station) {
  detail::L1Cache& l1 = l1s_[l1_of(station)];
  if (!guided_) {
    throw ConfigError("prefetch.guide", "is none, so the stations take no guide");
  }
  return l1.prefetch_unit(station);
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

RATSIM_INLINE void AnyLinkMMU::check_advance(Cycles cycle) const {
  if (cycle < now_ || cycle > Cycles(2 * max_ticks)) [[unlikely]] {
    detail::refuse_advance(now_, cycle);
  }
}

RATSIM_INLINE std::span<const Completion> AnyLinkMMU::sorted_completions() {
  if (completions_.size() > 1) {
    detail::sort_completions(completions_);
  }
  return completions_;
}

}  // namespace ratsim
