#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"

namespace ratsim::chakra::detail {

/// The parts of `<prefix>.<rank>.et[.gz]`.
struct RankName {
  std::string prefix;
  std::uint32_t rank;
};

[[nodiscard]] inline std::optional<RankName> parse_rank_name(const std::filesystem::path& path) {
  const std::filesystem::path name = path.extension() == ".gz" ? path.stem() : path.filename();
  const std::string dotted = name.stem().extension().string();
  if (name.extension() != ".et" || dotted.empty()) {
    return std::nullopt;
  }
  std::uint32_t rank = 0;
  const char* const end = dotted.data() + dotted.size();
  if (const auto [stop, error] = std::from_chars(dotted.data() + 1, end, rank);
      error != std::errc{} || stop != end) {
    return std::nullopt;
  }
  return RankName{.prefix = name.stem().stem().string(), .rank = rank};
}

struct FileSet {
  /// Empty for a single file whose name has no rank.
  std::optional<std::filesystem::path> prefix{};
  std::multimap<std::uint32_t, std::filesystem::path> files{};
};

/// By prefix.
[[nodiscard]] inline std::map<std::string, FileSet> sets_in(const std::filesystem::path& folder) {
  std::map<std::string, FileSet> sets;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(folder.empty() ? "." : folder, error), end;
       !error && entry != end; entry.increment(error)) {
    if (const std::optional<RankName> name = parse_rank_name(entry->path())) {
      FileSet& set = sets[name->prefix];
      set.prefix = folder / name->prefix;
      set.files.emplace(name->rank, folder / entry->path().filename());
    }
  }
  if (error) {
    throw InputError(fmt::format("{}: cannot be listed: {}", folder.string(), error.message()));
  }
  return sets;
}

[[nodiscard]] inline FileSet only_set_in(const std::filesystem::path& folder) {
  const std::map<std::string, FileSet> sets = sets_in(folder);
  if (sets.empty()) {
    throw InputError(fmt::format("{}: the folder has no file named <prefix>.<rank>.et", folder.string()));
  }
  if (sets.size() > 1) {
    throw InputError(fmt::format("{}: the folder has {} traces, such as {} and {}; name one", folder.string(),
                                 sets.size(), ratsim::detail::quote(sets.begin()->first),
                                 ratsim::detail::quote(sets.rbegin()->first)));
  }
  return sets.begin()->second;
}

[[nodiscard]] inline FileSet find_set(const std::filesystem::path& path) {
  std::error_code ignored;
  if (std::filesystem::is_directory(path, ignored)) {
    return only_set_in(path);
  }
  std::string prefix = path.filename().string();
  if (std::filesystem::exists(path, ignored)) {
    const std::optional<RankName> name = parse_rank_name(path);
    if (!name) {
      return {.files = {{0, path}}};
    }
    prefix = name->prefix;
  }
  FileSet set = std::move(sets_in(path.parent_path())[prefix]);
  if (set.files.empty()) {
    throw InputError(
        fmt::format("{}: is neither a file nor the prefix of files named <prefix>.<rank>.et", path.string()));
  }
  return set;
}

[[nodiscard]] inline std::vector<std::filesystem::path> in_rank_order(const FileSet& set) {
  constexpr std::size_t most_gaps_named = 8;
  std::vector<std::filesystem::path> files;
  std::vector<std::string> gaps;
  std::uint64_t next = 0;
  for (const auto& [rank, file] : set.files) {
    if (rank < next) {
      throw InputError(
          fmt::format("{}: rank {} has a second file, {}", files.back().string(), rank, file.string()));
    }
    if (rank > next) {
      gaps.push_back(rank == next + 1 ? std::to_string(next) : fmt::format("{} to {}", next, rank - 1));
    }
    files.push_back(file);
    next = std::uint64_t{rank} + 1;
  }
  if (gaps.size() > most_gaps_named) {
    gaps.resize(most_gaps_named);
    gaps.emplace_back("and more");
  }
  if (!gaps.empty()) {
    throw InputError(fmt::format("{}: missing ranks: there is no file for {}", set.prefix->string(),
                                 ratsim::detail::join(gaps)));
  }
  return files;
}

}  // namespace ratsim::chakra::detail
