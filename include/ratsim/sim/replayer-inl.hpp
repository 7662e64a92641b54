#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <numeric>
#include <span>
#include <utility>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/mmu/detail/buffer_backing.hpp"
#include "ratsim/sim/replayer.hpp"

namespace ratsim {
namespace detail {

inline void forget_input_queue(MmuStats& stats) {
  stats.parts.input_queue = {};
  stats.occupancy.input_queue = {};
}

}  // namespace detail

RATSIM_INLINE Replayer::Replayer(const MmuModel& model, const Config& config, BatchObserver observer)
    : model_(model), result_{.config = model.config_in_force(config)}, observer_(std::move(observer)) {
  // A trace may be empty, and its settings are checked all the same.
  static_cast<void>(AnyLinkMMU(model, config));
  if (config.shootdown.at_launch || config.prefetch.guide != GuideSource::none) {
    throw ConfigError(config.shootdown.at_launch ? "shootdown.at_launch" : "prefetch.guide",
                      "acts at a workload's launch, and a trace has none");
  }
}

RATSIM_INLINE void Replayer::add(const Arrival& arrival) {
  // Enough to spread the cost of advancing, and few enough to keep the queues small.
  constexpr std::size_t batch = 1024;
  if (!arrival.timed || paced_) [[unlikely]] {
    add_paced(arrival);
    return;
  }
  Destination& destination = find(arrival.destination);
  const Request& request = arrival.request;
  if (request.arrival < destination.latest) [[unlikely]] {
    throw InputError(
        fmt::format("request {} arrives in cycle {}, after one in cycle {}; replay needs them in order",
                    request.id, request.arrival.count(), destination.latest.count()));
  }
  destination.latest = request.arrival;
  destination.waiting.push_back(request);
  if (destination.waiting.size() == batch) {
    feed(arrival.destination);
    destination.mmu->advance(request.arrival, *this);
  }
}

RATSIM_INLINE ReplayResult Replayer::finish(bool per_gpu) {
  for (GpuId gpu = 0; gpu < max_gpus; ++gpu) {
    if (Destination& destination = destinations_[gpu]; destination.mmu) {
      feed(gpu);
      destination.mmu->drain(*this);
      GpuStats own = destination.mmu->stats_by_station();
      own.gpu = gpu;
      if (paced_) {
        own.mmu.latency = destination.paced_latency;
        detail::forget_input_queue(own.mmu);
        std::ranges::for_each(own.stations, detail::forget_input_queue);
      }
      result_.stats += own.mmu;
      if (per_gpu) {
        result_.per_gpu.push_back(std::move(own));
      }
    }
  }
  return result_;
}

RATSIM_INLINE Replayer::Destination& Replayer::find(GpuId gpu) {
  if (gpu >= max_gpus || !destinations_[gpu].mmu) [[unlikely]] {
    detail::check_gpu(gpu, max_gpus);
    detail::checked_table_total(result_.config, ++result_.mmus);
    destinations_[gpu].mmu = detail::Cloned<AnyLinkMMU>(
        std::in_place_type<AnyLinkMMU>, model_, result_.config, HostOptions{.records = observer_ || paced_});
    if (detail::maps_own_buffers(result_.config)) {
      destinations_[gpu].mmu->map_all();
    }
  }
  return destinations_[gpu];
}

/// Offers a request that has no time, in the cycle after the one that accepted the request before it.
RATSIM_INLINE void Replayer::add_paced(const Arrival& arrival) {
  if (arrival.timed || (!paced_ && result_.mmus > 0)) {
    throw InputError("replay cannot mix arrivals that have a time with arrivals that have none");
  }
  paced_ = true;
  Destination& destination = find(arrival.destination);
  current_ = arrival.destination;
  AnyLinkMMU& mmu = *destination.mmu;
  Request request = arrival.request;
  request.arrival = destination.next_offer;
  // A certain hit completes at once, which spares moving the whole MMU on.
  mmu.feed(std::span(&request, 1), *this);
  while (mmu.queued(request.station) > 0) {
    mmu.advance(*mmu.next_event(), *this);
    destination.next_offer = mmu.now();
  }
}

/// The MMU is much quicker with a run of requests for one station, so a stable sort makes such runs.
RATSIM_INLINE void Replayer::feed(GpuId gpu) {
  Destination& destination = destinations_[gpu];
  // Stations that do not exist go last, for the MMU to refuse.
  const StationId last = result_.config.pod.stations;
  starts_.assign(std::size_t{last} + 2, 0);
  for (const Request& request : destination.waiting) {
    ++starts_[std::min(request.station, last) + 1];
  }
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  by_station_.resize(destination.waiting.size());
  for (const Request& request : destination.waiting) {
    by_station_[starts_[std::min(request.station, last)]++] = request;
  }
  destination.waiting.clear();
  current_ = gpu;
  destination.mmu->feed(by_station_, *this);
}

RATSIM_INLINE void Replayer::take(StationId /*station*/, std::span<const Finished> finished,
                                  std::span<const Completion> records) {
  result_.last_done = detail::later(result_.last_done, finished.back().done);
  records_.clear();
  for (const Completion& record : records) {
    Completion& completion = records_.emplace_back(RequestRecord{record, current_}).completion;
    if (paced_) {
      // It counts as arriving when it is accepted, as the wait before that is of our own making.
      Cycles& next_offer = destinations_[current_].next_offer;
      next_offer = detail::later(next_offer, completion.accepted() + 1_cycles);
      completion.request.arrival += std::exchange(completion.parts.input_queue, Cycles{});
      destinations_[current_].paced_latency.add(completion.latency());
    }
  }
  if (observer_) {
    observer_(records_);
  }
}

}  // namespace ratsim
