#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/analytic/cost.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/study/interval.hpp"
#include "ratsim/study/merge.hpp"
#include "ratsim/study/sweep.hpp"

// The cheapest Link MMU that is quick enough. docs/search.md has the method.
namespace ratsim {

enum class CostMeasure : std::uint8_t { area, storage_bits, energy };

[[nodiscard]] RATSIM_INLINE std::string_view to_string(CostMeasure measure);
[[nodiscard]] RATSIM_INLINE CostMeasure parse_cost_measure(std::string_view text);
[[nodiscard]] RATSIM_INLINE double amount_of(const Cost& cost, CostMeasure measure);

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

/// The result is the same for any number of threads and interruptions. A shard finds the cheapest of its own
/// part.
[[nodiscard]] RATSIM_INLINE SearchResult search(Search plan, const SweepOptions& options = {});

[[nodiscard]] RATSIM_INLINE bool is_search_folder(const std::filesystem::path& path);

/// Concludes from what the shards of a search left, and runs nothing.
[[nodiscard]] RATSIM_INLINE SearchResult merge_search(const std::vector<std::filesystem::path>& paths,
                                                      const MergeOptions& options = {},
                                                      const MmuModel& mmu = stock_mmu());

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/search-inl.hpp"
#endif
