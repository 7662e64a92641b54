#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/study/detail/warm_times.hpp"

namespace ratsim::detail {

/// Fits the `nccl` settings. Each is a cost: a latency, or the time that a byte takes. A collective's time is
/// the sum of the costs on its critical path, so it is nearly linear in them, and a few Gauss-Newton steps
/// are enough.
class NcclFit {
 public:
  static constexpr std::array<std::string_view, 8> keys = {
      "nccl.call_latency",  "nccl.peer_latency", "nccl.step_latency",    "nccl.ll128_latency",
      "nccl.fence_latency", "nccl.ll_bandwidth", "nccl.ll128_bandwidth", "nccl.simple_bandwidth"};
  static constexpr std::size_t steps = 3;

  NcclFit(std::vector<TimedCollective> times, Config start)
      : times_(std::move(times)), start_(std::move(start)) {
    costs_.fill(1);
  }

  [[nodiscard]] Config config() const { return config_at(costs_); }
  /// After a step: whether the times settle that setting. Otherwise it keeps its value.
  [[nodiscard]] bool shows(std::size_t key) const { return shown_.at(key) && !held_.at(key); }

  void step(const TimingOptions& options) {
    constexpr double nudge = 0.25;
    std::vector<Config> configs(keys.size() + 1, config());
    for (std::size_t key = 0; key < keys.size(); ++key) {
      Costs nudged = costs_;
      nudged.at(key) += nudge * std::max(1.0, nudged.at(key));
      configs[key] = config_at(nudged);
    }
    std::vector<TimingQuestion> questions;
    for (const TimedCollective& call : times_) {
      for (const Config& config : configs) {
        questions.push_back({call, &config});
      }
    }
    const std::vector<Picoseconds> answers = warm_times(questions, options);
    std::vector<Row> rows(times_.size());
    for (std::size_t at = 0; at < rows.size(); ++at) {
      const auto error = [&](std::size_t config) {
        return ratio(answers[at * configs.size() + config].count(), times_[at].time.count()) - 1;
      };
      rows[at].error = error(keys.size());
      for (std::size_t key = 0; key < keys.size(); ++key) {
        rows[at].slopes.at(key) = (error(key) - rows[at].error) / (nudge * std::max(1.0, costs_.at(key)));
        shown_.at(key) = shown_.at(key) || rows[at].slopes.at(key) != 0;
      }
    }
    do {
      solve(rows);
    } while (hold_one_at_its_bound(rows));
  }

 private:
  /// As multiples of the costs in the settings that the fit began with.
  using Costs = std::array<double, keys.size()>;

  struct Row {
    double error = 0;
    Costs slopes{};
  };

  /// Least absolute errors of the linear form, since single measurements are often far off. A weak pull
  /// towards the starting values settles those that the times cannot tell apart.
  void solve(std::vector<Row>& rows) {
    constexpr double pull = 0.002;
    constexpr double noise = 0.05;

    for (int sweep = 0; sweep < 2000; ++sweep) {
      for (std::size_t key = 0; key < keys.size(); ++key) {
        const double own_pull = pull / std::max(1.0, costs_.at(key));
        double gradient = own_pull * (costs_.at(key) - 1);
        double curvature = own_pull;
        for (const Row& row : rows) {
          const double weighted = row.slopes.at(key) / std::max(noise, std::abs(row.error));
          gradient += weighted * row.error;
          curvature += weighted * row.slopes.at(key);
        }
        move(key, held_.at(key) ? 1 : std::max(least_cost(key), costs_.at(key) - gradient / curvature), rows);
      }
    }
  }

  /// A cost that would vanish only makes up for something else, and would spoil the sizes that were not
  /// timed.
  bool hold_one_at_its_bound(std::vector<Row>& rows) {
    for (std::size_t key = 0; key < keys.size(); ++key) {
      if (costs_.at(key) <= least_cost(key)) {
        held_.at(key) = true;
        move(key, 1, rows);
        return true;
      }
    }
    return false;
  }

  [[nodiscard]] static double least_cost(std::size_t key) {
    return keys.at(key).ends_with("bandwidth") ? 0.25 : 0.01;
  }

  void move(std::size_t key, double cost, std::vector<Row>& rows) {
    const double change = cost - std::exchange(costs_.at(key), cost);
    for (Row& row : rows) {
      row.error += row.slopes.at(key) * change;
    }
  }

  /// In whole nanoseconds and hundredths of a GB/s, which is finer than the data.
  [[nodiscard]] Config config_at(const Costs& costs) const {
    using Nccl = Config::Nccl;
    Config config = start_;
    std::size_t key = 0;
    for (const auto latency : {&Nccl::call_latency, &Nccl::peer_latency, &Nccl::step_latency,
                               &Nccl::ll128_latency, &Nccl::fence_latency}) {
      // No multiple of a latency of zero would be another.
      const double start = std::max(10.0, to_nanoseconds(checked_clock(config).time(start_.nccl.*latency)));
      if (const double cost = costs.at(key++); cost != 1) {
        config.nccl.*latency = 1_ns * std::llround(std::min(1e9, start * cost));
      }
    }
    for (const auto bandwidth : {&Nccl::ll_bandwidth, &Nccl::ll128_bandwidth, &Nccl::simple_bandwidth}) {
      constexpr std::uint64_t unit = 80'000'000;
      if (const double cost = costs.at(key++); cost != 1) {
        const double units = static_cast<double>((start_.nccl.*bandwidth).count()) / cost / unit;
        config.nccl.*bandwidth =
            BitsPerSecond(unit * static_cast<std::uint64_t>(std::max(1LL, std::llround(units))));
      }
    }
    return config;
  }

  std::vector<TimedCollective> times_;
  Config start_;
  Costs costs_{};
  std::array<bool, keys.size()> shown_{};
  std::array<bool, keys.size()> held_{};
};

}  // namespace ratsim::detail
