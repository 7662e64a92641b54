#pragma once

#include <filesystem>
#include <optional>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim {

struct MergeOptions {
  /// Also gathers the points and the tables here. The points that it already has count too.
  std::optional<std::filesystem::path> folder{};
  /// Gives what there is, and names the missing points in a note instead of an error.
  bool partial = false;
};

/// Gathers the points that shards of one sweep left in one folder or several.
[[nodiscard]] RATSIM_INLINE SweepResult merge(const std::vector<std::filesystem::path>& paths,
                                              const MergeOptions& options = {});

namespace detail {

/// The points that are in any of the folders, or already in `target`.
[[nodiscard]] RATSIM_INLINE SweepResult gather(std::vector<std::filesystem::path> paths,
                                               const std::optional<std::filesystem::path>& target);

/// `source` is one of the folders from which they came.
RATSIM_INLINE void store_gathered(const SweepResult& result, const std::filesystem::path& source,
                                  const std::filesystem::path& target);

}  // namespace detail
}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/study/merge-inl.hpp"
#endif
