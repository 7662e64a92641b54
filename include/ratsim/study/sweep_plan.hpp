#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/io/generate.hpp"
#include "ratsim/study/axis.hpp"
#include "ratsim/workload/workload_spec.hpp"

namespace ratsim {

enum class Method : std::uint8_t { simulate, estimate };

[[nodiscard]] constexpr std::string_view to_string(Method method) {
  return method == Method::simulate ? "simulate" : "estimate";
}

/// One question for `run` or `estimate`.
struct Experiment {
  WorkloadSpec workload{};
  // With braces, GCC 12 sees uninitialised strings in a designated initialiser.
  Config config = Config();
  std::uint32_t iterations = 1;
  Method method = Method::simulate;
  std::uint32_t warmup = 0;
  /// Runs it this many times, with everything random drawn anew.
  std::uint32_t seeds = 1;
  /// Each iteration draws its own workload, such as new routing.
  bool redraw = false;

  friend bool operator==(const Experiment&, const Experiment&) = default;
};

/// Every combination of the axes' values, each applied to `base`. The last axis changes fastest.
struct Sweep {
  Experiment base{};
  std::vector<Axis> axes{};

  friend bool operator==(const Sweep&, const Sweep&) = default;
};

namespace detail {

inline constexpr std::array<std::string_view, 9> experiment_keys = {
    "workload", "gpus", "size", "iterations", "warmup", "method", "seeds", "redraw", "draw"};

inline constexpr std::uint32_t max_seeds = 10'000;

}  // namespace detail

/// Whether it has several iterations, and each is drawn anew.
[[nodiscard]] RATSIM_INLINE bool redraws(const Experiment& experiment);

/// Sets anything that an `Axis` can name. A `preset` goes under the settings that differ from the default.
RATSIM_INLINE void set(Experiment& experiment, std::string_view key, std::string_view text);

[[nodiscard]] RATSIM_INLINE std::size_t count_points(const Sweep& sweep);

/// Each axis's value at a point, which is numbered from 0.
[[nodiscard]] RATSIM_INLINE std::vector<std::string> values_at(const Sweep& sweep, std::size_t point);

[[nodiscard]] RATSIM_INLINE Experiment experiment_at(const Sweep& sweep, std::size_t point);

namespace detail {

/// Such as `gpus=8 size=1MiB`.
[[nodiscard]] RATSIM_INLINE std::string describe_point(const Sweep& sweep, std::size_t point);

}  // namespace detail

/// The workloads of a sweep, and the files that its options name.
[[nodiscard]] RATSIM_INLINE std::vector<std::string> inputs_of(const Sweep& sweep,
                                                               const WorkloadFactory& factory);

/// Refuses what is wrong at every point that has it. Values that only clash make failed points instead.
RATSIM_INLINE void check_sweep(const Sweep& sweep, const WorkloadFactory& factory);

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/sweep_plan-inl.hpp"
#endif
