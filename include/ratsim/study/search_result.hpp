#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/analytic/cost.hpp"
#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/study/interval.hpp"
#include "ratsim/study/sweep_plan.hpp"

namespace ratsim {

enum class CostMeasure : std::uint8_t { area, storage_bits, energy };

namespace detail {

inline constexpr std::array<std::string_view, 3> cost_measures = {"area", "storage_bits", "energy"};

}  // namespace detail

[[nodiscard]] inline std::string_view to_string(CostMeasure measure) {
  return detail::cost_measures.at(static_cast<std::size_t>(measure));
}

[[nodiscard]] inline CostMeasure parse_cost_measure(std::string_view text) {
  const auto* const found = std::ranges::find(detail::cost_measures, text);
  if (found == detail::cost_measures.end()) {
    throw InputError(
        fmt::format("{} is not one of {}", detail::quote(text), detail::join(detail::cost_measures)));
  }
  return static_cast<CostMeasure>(found - detail::cost_measures.begin());
}

[[nodiscard]] inline double amount_of(const Cost& cost, CostMeasure measure) {
  return std::array{cost.area_mm2, static_cast<double>(cost.storage_bits), cost.energy_pj}.at(
      static_cast<std::size_t>(measure));
}

struct Search {
  /// Its settings span the designs. Its other axes, such as `workload`, are conditions that a design must all
  /// meet.
  Sweep sweep{};
  double max_slowdown = 1.03;
  CostMeasure minimise = CostMeasure::area;
  /// Varied settings that are conditions too, such as an assumed latency.
  std::vector<std::string> conditions{};
};

struct Design {
  /// One for each of `SearchResult::keys`.
  std::vector<std::string> values{};
  Config config = Config();
  Cost cost{};
  /// In its worst condition, over the seeds on which it was run.
  Interval slowdown{};
  std::uint32_t seeds = 0;
  /// Every seed and the whole interval are within the bound.
  bool meets = false;
  /// Its interval lies below those of all cheaper designs that are on the front or meet the bound.
  bool on_front = false;

  friend bool operator==(const Design&, const Design&) = default;
};

struct SearchResult {
  Search search{};
  /// The varied settings.
  std::vector<std::string> keys{};
  /// Those that were run, the cheapest first.
  std::vector<Design> designs{};
  std::optional<Design> cheapest{};
  /// How many designs of the grid can be built, and how many simulations a sweep of them would take.
  std::size_t grid_designs = 0;
  std::size_t grid_runs = 0;
  std::size_t runs = 0;
  /// How many of the runs were read from a folder.
  std::size_t reused = 0;
  std::vector<std::string> notes{};
};

}  // namespace ratsim
