#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/sim/observer.hpp"

namespace ratsim::detail {

/// One destination of a replay.
struct alignas(64) ReplayedMmu {
  /// For requests that have no time.
  struct Pacing {
    Cycles next_offer{};
    Histogram latency{};
  };

  GpuId gpu = 0;
  StationId stations = 0;
  std::unique_ptr<AnyLinkMMU> mmu{};
  std::unique_ptr<Pacing> pacing{};
  /// In order of arrival.
  std::vector<Request> requests{};
  Cycles last_done{};
};

/// One thread of a replay, which runs one MMU at a time.
class alignas(64) ReplayLane final : private BatchSink {
 public:
  /// Enough requests to spread the cost of advancing, and few enough to keep the queues small.
  static constexpr std::size_t slice = 4096;

  explicit ReplayLane(const BatchObserver& observer) : observer_(&observer) {}

  /// Gives the MMU its `requests`, and clears those.
  void run(ReplayedMmu& replayed) {
    current_ = &replayed;
    replayed.mmu->borrow_memory(workspace_);
    for (std::span<const Request> left = replayed.requests; !left.empty();) {
      const std::span<const Request> some = left.first(std::min(left.size(), slice));
      replayed.mmu->feed(by_station(some), *this);
      replayed.mmu->advance(some.back().arrival, *this);
      left = left.subspan(some.size());
    }
    replayed.mmu->return_memory(workspace_);
    replayed.requests.clear();
  }

  /// Offers a request that has no time, in the cycle after the one that accepted the request before it.
  void offer(ReplayedMmu& replayed, Request request) {
    current_ = &replayed;
    AnyLinkMMU& mmu = *replayed.mmu;
    request.arrival = replayed.pacing->next_offer;
    // A certain hit completes at once, which spares moving the whole MMU on.
    mmu.feed(std::span(&request, 1), *this);
    while (mmu.queued(request.station) > 0) {
      mmu.advance(*mmu.next_event(), *this);
    }
    replayed.pacing->next_offer = mmu.free_from(request.station);
  }

  void drain(ReplayedMmu& replayed) {
    current_ = &replayed;
    replayed.mmu->drain(*this);
  }

 private:
  /// The MMU is much quicker with a run of requests for one station, so a stable sort makes such runs.
  [[nodiscard]] std::span<const Request> by_station(std::span<const Request> requests) {
    // Stations that do not exist go last, for the MMU to refuse.
    const StationId last = current_->stations;
    starts_.assign(std::size_t{last} + 2, 0);
    for (const Request& request : requests) {
      ++starts_[std::min(request.station, last) + 1];
    }
    std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
    sorted_.resize(requests.size());
    for (const Request& request : requests) {
      sorted_[starts_[std::min(request.station, last)]++] = request;
    }
    return sorted_.items();
  }

  void take(StationId /*station*/, std::span<const Finished> finished,
            std::span<const Completion> records) override {
    current_->last_done = later(current_->last_done, finished.back().done);
    records_.clear();
    for (const Completion& record : records) {
      Completion& completion = records_.emplace_back(RequestRecord{record, current_->gpu}).completion;
      if (ReplayedMmu::Pacing* const pacing = current_->pacing.get()) {
        // It counts as arriving when it is accepted, as the wait before that is of our own making.

        completion.request.arrival += std::exchange(completion.parts.input_queue, Cycles{});
        pacing->latency.add(completion.latency());
      }
    }
    if (*observer_) {
      (*observer_)(records_);
    }
  }

  [[nodiscard]] Workspace* workspace() override { return &workspace_; }

  const BatchObserver* observer_;
  ReplayedMmu* current_ = nullptr;
  Workspace workspace_;
  std::vector<RequestRecord> records_;
  std::vector<std::uint32_t> starts_;
  Buffer<Request> sorted_;
};

}  // namespace ratsim::detail
