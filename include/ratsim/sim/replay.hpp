#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <map>
#include <ranges>
#include <span>
#include <utility>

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
  }

  void add(const Request& request) { add(Arrival{.request = request}); }

  void add(const Arrival& arrival) {
    Destination& destination = find(arrival.destination);
    const Request& request = arrival.request;
    if (request.arrival < destination.latest) {
      throw InputError(
          fmt::format("request {} arrives in cycle {}, after one in cycle {}; replay needs them in order",
                      request.id, request.arrival.count(), destination.latest.count()));
    }
    destination.latest = request.arrival;
    destination.mmu.feed(std::span(&request, 1), sink(arrival.destination));
    if (++destination.fed % batch == 0) {
      destination.mmu.advance(request.arrival, sink(arrival.destination));
    }
  }

  [[nodiscard]] ReplayResult finish() {
    for (auto& [gpu, destination] : destinations_) {
      destination.mmu.drain(sink(gpu));
      result_.stats += destination.mmu.stats();
      ++result_.mmus;
    }
    return result_;
  }

 private:
  // Enough to spread the cost of advancing, and few enough to keep the queues small.
  static constexpr std::uint64_t batch = 256;

  struct Destination {
    LinkMMU<Policy> mmu;
    Cycles latest{};
    std::uint64_t fed = 0;
  };

  Destination& find(GpuId gpu) {
    auto found = destinations_.find(gpu);
    if (found == destinations_.end()) {
      check_gpu(gpu, max_gpus);
      checked_table_total(result_.config, static_cast<GpuId>(destinations_.size() + 1));
      found = destinations_.emplace(gpu, Destination{.mmu = blank_}).first;
    }
    return found->second;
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
  std::map<GpuId, Destination> destinations_;
};

}  // namespace detail

/// Streams requests or arrivals through Link MMUs alone, one for each destination. A destination's
/// requests come in order of arrival. The observer sees every completion, in no fixed order.
template <MmuPolicy Policy = DefaultPolicy, ArrivalRange Range, RequestObserver Observer = NoObserver>
[[nodiscard]] ReplayResult replay(Range&& arrivals, const Config& config = {}, Observer observer = {}) {
  detail::Replayer<Policy, Observer> replayer(config, std::move(observer));
  for (const auto& arrival : arrivals) {
    replayer.add(arrival);
  }
  return replayer.finish();
}

}  // namespace ratsim
