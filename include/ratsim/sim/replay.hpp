#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/mmu/link_mmu.hpp"
#include "ratsim/sim/arrival.hpp"
#include "ratsim/sim/observer.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {

template <class Range>
concept ArrivalRange =
    std::ranges::input_range<Range> && (std::same_as<std::ranges::range_value_t<Range>, Arrival> ||
                                        std::same_as<std::ranges::range_value_t<Range>, Request>);

namespace detail {

template <MmuPolicy Policy, RequestObserver Observer>
class Replayer {
 public:
  Replayer(const Config& config, Observer observer)
      : result_{.config = config_in_force<Policy>(config)}, blank_(config), observer_(std::move(observer)) {
    if (config.shootdown.at_launch || config.prefetch.guide != GuideSource::none) {
      throw ConfigError(config.shootdown.at_launch ? "shootdown.at_launch" : "prefetch.guide",
                        "acts at a workload's launch, and a trace has none");
    }
    if (maps_own_buffers(config)) {
      blank_.map_all();
    }
  }

  void add(const Request& request) { add(Arrival{.request = request}); }

  void add(const Arrival& arrival) {
    if (!arrival.timed || paced_) [[unlikely]] {
      add_paced(arrival);
      return;
    }
    Destination& destination = find(arrival.destination);
    const Request& request = arrival.request;
    if (request.arrival < destination.latest) [[unlikely]] {
      refuse_order(request, destination.latest);
    }
    destination.latest = request.arrival;
    destination.waiting.push_back(request);
    if (destination.waiting.size() == batch) {
      feed(arrival.destination);
      destination.mmu.advance(request.arrival, sink(arrival.destination));
    }
  }

  [[nodiscard]] ReplayResult finish() {
    for (GpuId gpu = 0; gpu < max_gpus; ++gpu) {
      if (Destination* destination = destinations_[gpu].get()) {
        if (paced_) {
          report_paced(destination->mmu.drain(), gpu);
        } else {
          feed(gpu);
          destination->mmu.drain(sink(gpu));
        }
        result_.stats += destination->mmu.stats();
      }
    }
    if (paced_) {
      result_.stats.parts.input_queue = {};
      result_.stats.latency = paced_latency_;
    }
    return result_;
  }

 private:
  // Enough to spread the cost of advancing, and few enough to keep the queues small.
  static constexpr std::size_t batch = 256;

  struct Destination {
    LinkMMU<Policy> mmu;
    Cycles latest{};
    /// For requests that have no time.
    Cycles next_offer{};
    std::vector<Request> waiting{};
  };

  [[noreturn]] static void refuse_order(const Request& request, Cycles latest) {
    throw InputError(
        fmt::format("request {} arrives in cycle {}, after one in cycle {}; replay needs them in order",
                    request.id, request.arrival.count(), latest.count()));
  }

  Destination& find(GpuId gpu) {
    if (gpu >= max_gpus || !destinations_[gpu]) [[unlikely]] {
      create(gpu);
    }
    return *destinations_[gpu];
  }

  [[gnu::noinline]] void create(GpuId gpu) {
    check_gpu(gpu, max_gpus);
    checked_table_total(result_.config, ++result_.mmus);
    destinations_[gpu] = std::make_unique<Destination>(Destination{.mmu = blank_});
  }

  /// Offers a request that has no time, in the cycle after the one that accepted the request before it.
  [[gnu::noinline]] void add_paced(const Arrival& arrival) {
    if (arrival.timed || (!paced_ && result_.mmus > 0)) {
      throw InputError("replay cannot mix arrivals that have a time with arrivals that have none");
    }
    paced_ = true;
    Destination& destination = find(arrival.destination);
    LinkMMU<Policy>& mmu = destination.mmu;
    Request request = arrival.request;
    request.arrival = destination.next_offer;
    // A certain hit completes at once, which spares moving the whole MMU on.
    mmu.feed(std::span(&request, 1), [&](const Completion& hit) {
      destination.next_offer = hit.accepted() + 1_cycles;
      report_paced(std::span(&hit, 1), arrival.destination);
    });
    while (mmu.queued(request.station) > 0) {
      report_paced(mmu.advance(*mmu.next_event()), arrival.destination);
      destination.next_offer = mmu.now();
    }
  }

  /// Such a request counts as arriving when it is accepted: the wait before that is of our own making.
  void report_paced(std::span<const Completion> completions, GpuId gpu) {
    for (Completion completion : completions) {
      completion.request.arrival += std::exchange(completion.parts.input_queue, Cycles{});
      paced_latency_.add(completion.latency());
      sink(gpu)(completion);
    }
  }

  /// The MMU is much quicker with a run of requests for one station, so a stable sort makes such runs.
  [[gnu::noinline]] void feed(GpuId gpu) {
    Destination& destination = *destinations_[gpu];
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
    destination.mmu.feed(by_station_, sink(gpu));
  }

  [[nodiscard]] auto sink(GpuId gpu) {
    return [this, gpu](const Completion& completion) {
      result_.last_done = std::max(result_.last_done, completion.done);
      observer_(completion, gpu);
    };
  }

  ReplayResult result_;
  LinkMMU<Policy> blank_;
  Observer observer_;
  std::vector<std::unique_ptr<Destination>> destinations_{max_gpus};
  std::vector<std::uint32_t> starts_;
  std::vector<Request> by_station_;
  bool paced_ = false;
  Histogram paced_latency_;
};

}  // namespace detail

/// Streams requests or arrivals through Link MMUs alone, one for each destination. A destination's
/// requests come in order of arrival; those that are not `timed` arrive as its MMU accepts them, one after
/// the other. The observer sees every completion, in no fixed order.
template <MmuPolicy Policy = DefaultPolicy, ArrivalRange Range, RequestObserver Observer = NoObserver>
[[nodiscard]] ReplayResult replay(Range&& arrivals, const Config& config = {}, Observer observer = {}) {
  detail::Replayer<Policy, Observer> replayer(config, std::move(observer));
  for (const auto& arrival : arrivals) {
    replayer.add(arrival);
  }
  return replayer.finish();
}

}  // namespace ratsim
