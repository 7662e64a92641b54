#pragma once

#include <filesystem>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/merge.hpp"
#include "ratsim/study/search_result.hpp"
#include "ratsim/study/sweep.hpp"

// The cheapest Link MMU that is quick enough. docs/search.md has the method.
namespace ratsim {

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
