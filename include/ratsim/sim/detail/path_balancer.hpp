#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <numeric>
#include <span>
#include <utility>

#include "ratsim/fabric/detail/path.hpp"
#include "ratsim/sim/detail/pod_engine.hpp"

namespace ratsim::detail {

/// Finds the shares of the host and the network, after FlexLink: it times each path, and moves traffic from
/// the slow ones to the quick ones until they end together.
class PathBalancer {
 public:
  /// The trials have free translation, so that a run and its ideal one use the same shares.
  PathBalancer(const Workload& workload, const MmuModel& model, Config config, std::uint32_t threads)
      : workload_(&workload), model_(model), threads_(threads), best_(std::move(config)) {
    best_.multipath.balance = false;
  }

  [[nodiscard]] Config run() && {
    constexpr int most_trials = 8;
    constexpr double even_enough = 1.02;
    static_cast<void>(try_shares({1, 0, 0}));
    Shares shares = {static_cast<double>(plane_rate(best_).count()) * Router(best_).planes(),
                     static_cast<double>(best_.host.bandwidth.count()),
                     static_cast<double>(best_.scale_out.bandwidth.count())};
    for (int trial = 0; trial < most_trials; ++trial) {
      const PathTimes times = try_shares(shares);
      if (times[0] == 0 || std::ranges::max(times) < even_enough * std::ranges::min(times)) {
        break;
      }
      for (std::size_t path = 1; path < shares.size(); ++path) {
        shares.at(path) *= times.at(path) == 0 ? 1 : times[0] / times.at(path);
      }
    }
    return best_;
  }

 private:
  /// In any unit, and in the order of `PathTimes`.
  using Shares = std::array<double, 3>;

  [[nodiscard]] PathTimes try_shares(const Shares& shares) {
    const auto share = [&](std::size_t path) {
      return Ratio(std::floor(1e4 * shares.at(path) / std::reduce(shares.begin(), shares.end())) / 1e4);
    };
    Config config = best_;
    config.multipath.host_share = share(1);
    config.multipath.network_share = share(2);
    const std::unique_ptr<PodEngine> pod = make_pod_engine(
        model_, config, {.gpus = workload_->gpus(), .free_translation = true, .threads = threads_}, false);
    pod->launch(*workload_, 0);
    pod->drain([](std::span<const StepEvent> /*events*/) {}, {});
    if (pod->now() < best_time_) {
      best_time_ = pod->now();
      best_ = config;
    }
    return pod->path_times();
  }

  const Workload* workload_;
  MmuModel model_;
  std::uint32_t threads_;
  Config best_;
  Picoseconds best_time_ = never<Picoseconds>;
};

}  // namespace ratsim::detail
