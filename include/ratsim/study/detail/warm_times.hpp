#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "ratsim/io/nccl_times_reader.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/study/detail/tasks.hpp"
#include "ratsim/workload/collective.hpp"

// What the model gives for collectives that were timed on a machine.
namespace ratsim::detail {

/// The same links with fewer and larger requests, so that `size` takes about as long to simulate as `exact`.
[[nodiscard]] inline Config coarsened(Config config, Bytes size, Bytes exact) {
  Config::Fabric& fabric = config.fabric;
  const std::uint64_t most = std::min(32_KiB, config.mmu.page_size) / fabric.request_size;
  const std::uint64_t factor = std::min(most, std::bit_floor(size / later(exact, 1_B)));
  if (factor > 1) {
    // A header as many times as large would slow the flags.
    fabric.efficiency =
        Ratio(fabric.efficiency.value() *
              ratio(fabric.request_size.count(), (fabric.request_size + fabric.header_size).count()));
    fabric.header_size = 0_B;
    fabric.request_size = fabric.request_size * factor;
  }
  return config;
}

struct TimingOptions {
  MmuModel mmu = stock_mmu();
  /// Larger collectives are `coarsened`. Empty to simulate all as they are.
  std::optional<Bytes> exact_up_to{};
  std::uint32_t threads = 1;
  std::function<void(const Progress&)> on_progress{};
};

struct TimingQuestion {
  TimedCollective call;
  const Config* config;
};

/// As `--algorithm nccl --warmup 1` gives them.
[[nodiscard]] inline std::vector<Picoseconds> warm_times(std::span<const TimingQuestion> questions,
                                                         const TimingOptions& options) {
  std::vector<Picoseconds> times(questions.size());
  std::vector<Task> tasks;
  tasks.reserve(questions.size());
  for (std::size_t at = 0; at < questions.size(); ++at) {
    const TimedCollective& call = questions[at].call;
    const Bytes exact = earlier(call.size, options.exact_up_to.value_or(call.size));
    const auto run_one = [&, at, exact](const std::function<void(double)>& tell) {
      const Config& config = *questions[at].config;
      const Workload workload = collective(
          {.kind = call.kind, .gpus = call.gpus, .size = call.size, .algorithm = Algorithm::nccl}, config);
      // A cold start adds microseconds, which do not show in the milliseconds that a gigabyte takes.
      times[at] = run_translated(options.mmu, workload, coarsened(config, call.size, exact),
                                 {.on_progress = tell, .warmup = call.size < 1_GiB ? 1U : 0U})
                      .time;
    };
    tasks.push_back(
        {static_cast<double>((256_KiB + later(exact, call.size / 256)).count()) * call.gpus, run_one});
  }
  if (!tasks.empty()) {
    run_tasks(std::move(tasks), options.threads, options.on_progress);
  }
  return times;
}

/// How far a set of simulated values is from the measured ones, either way.
struct Spread {
  std::size_t points = 0;
  double median = 0;
  double ninetieth = 0;
  /// With its sign.
  double worst = 0;
};

/// Each error is the simulated value over the measured one, less 1. Percentiles are by nearest rank.
[[nodiscard]] inline Spread spread_of(std::vector<double> errors) {
  if (errors.empty()) {
    return {};
  }
  std::ranges::sort(errors, {}, [](double error) { return std::abs(error); });
  const auto at = [&](std::size_t tenths) { return std::abs(errors[(errors.size() * tenths + 9) / 10 - 1]); };
  return {errors.size(), at(5), at(9), errors.back()};
}

[[nodiscard]] inline std::vector<std::string> cells_of(const Spread& spread) {
  return {std::to_string(spread.points), fmt::format("{:.1f}%", 100 * spread.median),
          fmt::format("{:.1f}%", 100 * spread.ninetieth), fmt::format("{:+.0f}%", 100 * spread.worst)};
}

}  // namespace ratsim::detail
