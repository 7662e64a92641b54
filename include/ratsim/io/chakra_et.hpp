#pragma once

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include "ratsim/io/detail/chakra/files.hpp"
#include "ratsim/io/detail/chakra/reader.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/workload/chakra.hpp"

// Needs protozero, zlib and nlohmann-json.
namespace ratsim::chakra {

/// Whether a file that begins so, once decompressed, is a trace of either schema. 4 KiB are enough.
[[nodiscard]] inline bool is_trace(std::string_view first_bytes) { return detail::opens_trace(first_bytes); }

/// All ranks' files in order, given one `<prefix>.<rank>.et[.gz]`, the prefix, or a folder with one such set.
/// A file of any other name is a trace of one rank.
[[nodiscard]] inline std::vector<std::filesystem::path> files_of(const std::filesystem::path& path) {
  return detail::in_rank_order(detail::find_set(path));
}

/// `<prefix>.json`, if it exists.
[[nodiscard]] inline std::optional<std::filesystem::path> groups_file_of(const std::filesystem::path& path) {
  std::optional<std::filesystem::path> file = detail::find_set(path).prefix;
  std::error_code ignored;
  return file && std::filesystem::is_regular_file(file->concat(".json"), ignored) ? file : std::nullopt;
}

/// One rank's file, gzipped or not. `name` stands for the stream in messages.
[[nodiscard]] inline Rank read_rank(std::istream& stream, const std::string& name) {
  Bytes held;
  return detail::RankReader(stream, name, {}, held).read();
}

[[nodiscard]] inline Communicators read_groups(std::istream& stream, const std::string& name) {
  const std::string text = ratsim::detail::read_text(stream, name);
  return ratsim::blaming(name, [&] { return detail::groups_in_file(text, name); });
}

/// Adds the groups that the ranks' metadata defines and `given` does not.
[[nodiscard]] inline Trace trace_of(std::vector<Rank> ranks, const Communicators& given = {}) {
  Trace trace{.ranks = std::move(ranks), .groups = given};
  for (const Rank& rank : trace.ranks) {
    for (const auto& [name, group] : rank.groups) {
      const Communicator& known = trace.groups.try_emplace(name, group).first->second;
      if (!given.contains(name) && known.ranks != group.ranks) {
        throw InputError(
            fmt::format("{}: group {} has other ranks in {}", rank.file, detail::quote(name), known.file));
      }
    }
  }
  return trace;
}

/// `path` is as for `files_of`. The groups file is by default `groups_file_of(path)`.
[[nodiscard]] inline Trace read(const std::filesystem::path& path,
                                std::optional<std::filesystem::path> groups = {}) {
  const std::vector<std::filesystem::path> files = files_of(path);
  if (files.size() > max_gpus) {
    throw InputError(
        fmt::format("{}: has {} ranks, and a pod at most {}", path.string(), files.size(), max_gpus));
  }
  if (!groups) {
    groups = groups_file_of(path);
  }
  Communicators given;
  if (groups) {
    std::ifstream stream = ratsim::open_input(*groups);
    given = read_groups(stream, groups->string());
  }
  std::vector<Rank> ranks;
  Bytes held;
  for (const std::filesystem::path& file : files) {
    std::ifstream stream = ratsim::open_input(file);
    ranks.push_back(detail::RankReader(stream, file.string(), {}, held).read());
  }
  return trace_of(std::move(ranks), given);
}

}  // namespace ratsim::chakra
