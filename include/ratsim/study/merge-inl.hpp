#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/study/detail/sweep_folder.hpp"
#include "ratsim/study/merge.hpp"

namespace ratsim {
namespace detail {

[[nodiscard]] inline std::string describe_missing(const Sweep& sweep,
                                                  const std::vector<std::size_t>& missing) {
  constexpr std::size_t most_named = 50;
  std::string text = fmt::format("{} of {} points are missing:", missing.size(), count_points(sweep));
  for (std::size_t at = 0; at < std::min(missing.size(), most_named); ++at) {
    text += fmt::format("\n  point {}: {}", missing[at], printable(describe_point(sweep, missing[at])));
  }
  return missing.size() > most_named ? fmt::format("{}\n  and {} more", text, missing.size() - most_named)
                                     : text;
}

/// A result wins over a failure, which another try may have mended.
[[nodiscard]] inline std::optional<PointResult> best_of(const std::vector<SweepFolder>& folders,
                                                        std::size_t point, std::vector<std::string>& notes) {
  std::optional<PointResult> best;
  for (const SweepFolder& folder : folders) {
    std::optional<PointResult> found = folder.load(point, notes);
    if (found && best && found->ok() && best->ok() && found->result != best->result) {
      throw InputError(fmt::format("the folders have different results for point {}", point));
    }
    if (found && (!best || found->ok())) {
      best = std::move(found);
    }
  }
  return best;
}

RATSIM_INLINE SweepResult gather(std::vector<std::filesystem::path> paths,
                                 const std::optional<std::filesystem::path>& target) {
  if (paths.empty()) {
    throw InputError("there is no folder to merge");
  }
  if (std::error_code ignored; target && std::ranges::find(paths, *target) == paths.end() &&
                               std::filesystem::exists(*target / "sweep.json", ignored)) {
    paths.push_back(*target);
  }
  const std::vector<SweepFolder> folders(paths.begin(), paths.end());
  SweepResult result{.sweep = folders.front().identity().sweep};
  for (const SweepFolder& folder : folders) {
    folder.require(folders.front().identity());
    folder.note_version(result.notes);
  }
  for (std::size_t point = 0; point < count_points(result.sweep); ++point) {
    if (std::optional<PointResult> found = best_of(folders, point, result.notes)) {
      result.points.push_back(std::move(*found));
    }
  }
  result.reused = result.points.size();
  return result;
}

RATSIM_INLINE void store_gathered(const SweepResult& result, const std::filesystem::path& source,
                                  const std::filesystem::path& target) {
  const SweepFolder folder = SweepFolder::claim(target, SweepFolder(source).identity());
  for (const PointResult& point : result.points) {
    if (std::vector<std::string> noted_above; folder.load(point.point, noted_above) != point) {
      folder.store(point);
    }
  }
  if (result.points.size() == count_points(result.sweep)) {
    folder.store_tables(result);
  }
}

}  // namespace detail

RATSIM_INLINE SweepResult merge(const std::vector<std::filesystem::path>& paths,
                                const MergeOptions& options) {
  SweepResult result = detail::gather(paths, options.folder);
  std::vector<std::size_t> missing;
  for (std::size_t point = 0; point < count_points(result.sweep); ++point) {
    if (!std::ranges::binary_search(result.points, point, {}, &PointResult::point)) {
      missing.push_back(point);
    }
  }
  if (!missing.empty()) {
    result.notes.push_back(detail::describe_missing(result.sweep, missing));
    if (!options.partial) {
      throw InputError(detail::join(result.notes, "\n"));
    }
  }
  if (options.folder) {
    detail::store_gathered(result, paths.front(), *options.folder);
  }
  return result;
}

}  // namespace ratsim
