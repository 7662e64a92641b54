#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <utility>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/thread_pool.hpp"
#include "ratsim/mmu/detail/buffer_backing.hpp"
#include "ratsim/sim/detail/replay_lane.hpp"
#include "ratsim/sim/replayer.hpp"

namespace ratsim {
namespace detail {

inline void forget_input_queue(MmuStats& stats) {
  stats.parts.input_queue = {};
  stats.occupancy.input_queue = {};
}

}  // namespace detail

/// The MMUs, and the threads that run them.
struct Replayer::Work {
  Work(BatchObserver own_observer, std::uint32_t count)
      : observer(std::move(own_observer)),
        lanes(observer ? 1 : count, detail::ReplayLane(observer)),
        threads(static_cast<std::uint32_t>(lanes.size())) {}

  BatchObserver observer;
  bool paced = false;
  std::vector<detail::ReplayedMmu> mmus{max_gpus};
  std::vector<detail::ReplayLane> lanes;  // by thread
  /// The destinations that are being run.
  std::vector<GpuId> round;
  detail::ThreadPool::Task run = [this](std::uint32_t thread, std::size_t at) {
    lanes[thread].run(mmus[round[at]]);
  };
  detail::ThreadPool threads;  // last, so that they stop before the rest goes
};

RATSIM_INLINE Replayer::Replayer(const MmuModel& model, const Config& config, BatchObserver observer,
                                 std::uint32_t threads)
    : model_(model),
      result_{.config = model.config_in_force(config)},
      work_(std::make_unique<Work>(std::move(observer),
                                   std::min(detail::checked_count("threads", threads), max_gpus))) {
  // A trace may be empty, and its settings are checked all the same.
  static_cast<void>(AnyLinkMMU(model, config));
  if (config.shootdown.at_launch || config.prefetch.guide != GuideSource::none) {
    throw ConfigError(config.shootdown.at_launch ? "shootdown.at_launch" : "prefetch.guide",
                      "acts at a workload's launch, and a trace has none");
  }
}

RATSIM_INLINE Replayer::~Replayer() = default;

RATSIM_INLINE void Replayer::add(const Arrival& arrival) {
  if (!arrival.timed || work_->paced) [[unlikely]] {
    add_paced(arrival);
    return;
  }
  Inbox& inbox = open(arrival.destination);
  const Request& request = arrival.request;
  if (request.arrival < inbox.latest) [[unlikely]] {
    throw InputError(
        fmt::format("request {} arrives in cycle {}, after one in cycle {}; replay needs them in order",
                    request.id, request.arrival.count(), inbox.latest.count()));
  }
  inbox.latest = request.arrival;
  detail::prefetch_after(inbox.requests.emplace_back(request), 256);
  if (inbox.requests.size() >= batch_) [[unlikely]] {
    hand_over(batch_ / 2);
  }
}

RATSIM_INLINE ReplayResult Replayer::finish(bool per_gpu) {
  hand_over(1);
  work_->threads.finish();
  for (const GpuId gpu : gpus_) {
    detail::ReplayedMmu& replayed = work_->mmus[gpu];
    work_->lanes.front().drain(replayed);
    GpuStats own = replayed.mmu->stats_by_station();
    own.gpu = gpu;
    if (work_->paced) {
      own.mmu.latency = replayed.pacing->latency;
      detail::forget_input_queue(own.mmu);
      std::ranges::for_each(own.stations, detail::forget_input_queue);
    }
    result_.last_done = detail::later(result_.last_done, replayed.last_done);
    result_.stats += own.mmu;
    if (per_gpu) {
      result_.per_gpu.push_back(std::move(own));
    }
  }
  return result_;
}

RATSIM_INLINE Replayer::Inbox& Replayer::open(GpuId gpu) {
  if (gpu >= max_gpus || !inboxes_[gpu].open) [[unlikely]] {
    add_mmu(gpu);
  }
  return inboxes_[gpu];
}

RATSIM_INLINE void Replayer::add_mmu(GpuId gpu) {
  detail::check_gpu(gpu, max_gpus);
  detail::checked_table_total(result_.config, ++result_.mmus);
  detail::ReplayedMmu& replayed = work_->mmus[gpu];
  replayed.gpu = gpu;
  replayed.stations = result_.config.pod.stations;
  replayed.mmu = std::make_unique<AnyLinkMMU>(model_, result_.config,
                                              HostOptions{.records = work_->observer || work_->paced});
  if (work_->paced) {
    replayed.pacing = std::make_unique<detail::ReplayedMmu::Pacing>();
  }
  if (detail::maps_own_buffers(result_.config)) {
    replayed.mmu->map_all();
  }
  inboxes_[gpu].open = true;
  gpus_.insert(std::ranges::upper_bound(gpus_, gpu), gpu);
  // A round must be long enough to pay for waking the other threads.
  constexpr std::size_t worth_waking = 32768;
  constexpr std::size_t most_waiting = 1U << 20U;
  batch_ = std::max(std::min(detail::ReplayLane::slice, most_waiting / gpus_.size()),
                    work_->lanes.size() > 1 ? worth_waking / gpus_.size() : 0);
}

RATSIM_INLINE void Replayer::add_paced(const Arrival& arrival) {
  if (arrival.timed || (!work_->paced && result_.mmus > 0)) {
    throw InputError("replay cannot mix arrivals that have a time with arrivals that have none");
  }
  work_->paced = true;
  open(arrival.destination);
  work_->lanes.front().offer(work_->mmus[arrival.destination], arrival.request);
}

/// Waits for the last round, and starts one for the destinations that have this many requests.
RATSIM_INLINE void Replayer::hand_over(std::size_t fewest) {
  work_->threads.finish();
  work_->round.clear();
  for (const GpuId gpu : gpus_) {
    if (inboxes_[gpu].requests.size() >= fewest) {
      std::swap(inboxes_[gpu].requests, work_->mmus[gpu].requests);
      work_->round.push_back(gpu);
    }
  }
  work_->threads.start(work_->round.size(), work_->run);
  if (work_->lanes.size() == 1) {
    work_->threads.finish();
  }
}

}  // namespace ratsim
