#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "ratsim/io/detail/table/line_reader.hpp"
#include "ratsim/io/detail/table/record_reader.hpp"
#include "ratsim/io/nccl_times_reader.hpp"
#include "ratsim/workload/collective_options.hpp"

namespace ratsim {
namespace detail {

/// Empty unless the text names exactly one.
[[nodiscard]] inline std::optional<CollectiveKind> collective_named_in(std::string_view text) {
  const std::string letters = join(split(lower_case(text), "_- "), "");
  std::vector<CollectiveKind> named;
  for (std::size_t kind = 0; kind < collective_names.size(); ++kind) {
    if (letters.find(collective_names.at(kind)) != std::string::npos) {
      named.push_back(static_cast<CollectiveKind>(kind));
    }
  }
  const bool uneven = letters.find("alltoallv") != std::string::npos;
  return named.size() == 1 && !uneven ? std::optional(named.front()) : std::nullopt;
}

/// The output of nccl-tests, a line at a time. NCCL's own messages may stand between its lines.
class NcclTestsLog {
 public:
  explicit NcclTestsLog(std::optional<CollectiveKind> kind) : kind_(kind) {}

  [[nodiscard]] std::optional<TimedCollective> read(std::string_view line) {
    // mpirun --tag-output puts this before each line.
    constexpr std::string_view tag = "<stdout>:";
    line.remove_prefix(line.find(tag) == std::string_view::npos ? 0 : line.find(tag) + tag.size());
    // And srun --label its task's number and a colon.
    if (const std::size_t end = line.find_first_not_of(" 0123456789");
        end != std::string_view::npos && line[end] == ':') {
      line.remove_prefix(end + 1);
    }
    const std::vector<std::string_view> words = split(line, " \t#");
    if (words.size() < 2) {
      return std::nullopt;
    }
    if (trim(line).starts_with('#')) {
      read_comment(words);
      return std::nullopt;
    }
    const auto is_whole = [](std::string_view word) { return std::ranges::all_of(word, is_digit); };
    return is_whole(words[0]) && is_whole(words[1]) ? read_row(words) : std::nullopt;
  }

 private:
  void read_comment(const std::vector<std::string_view>& words) {
    if (words.size() == 4 && words[0] == "Collective" && words[2] == "starting:") {
      kind_ = parse_collective(words[3]);
    } else if (words[0] == "nThread") {
      ranks_ = 0;
      hosts_.clear();
    } else if (words[0] == "Rank") {
      ranks_ = std::max(ranks_, static_cast<GpuId>(parse_whole(words[1], max_gpus - 1)) + 1);
      if (const auto on = std::ranges::find(words, "on"); words.end() - on > 1) {
        hosts_.emplace(on[1]);
      }
      if (words.size() > 3 && words[2] == "Group" && words[3] != "0") {
        throw InputError("the GPUs were split into groups; time one group");
      }
    } else if (words[0] == "size") {
      has_root_ = std::ranges::count(words, "root") > 0;
    }
  }

  /// The size, the count, the type, perhaps a reduction and a root, and then the time and two rates out of
  /// place.
  [[nodiscard]] std::optional<TimedCollective> read_row(const std::vector<std::string_view>& words) const {
    if (!has_root_ || ranks_ == 0) {
      throw InputError(
          "this row has no list of ranks and names of columns above it; give the whole output of nccl-tests");
    }
    if (std::ranges::count(words, "NCCL") > 0) {
      throw InputError("a message of NCCL has cut this row; time again with NCCL_DEBUG_FILE set");
    }
    const bool reduction = words.size() > 3 && words[3].front() != '-' && !is_digit(words[3].front());
    const std::size_t time = 3U + (reduction ? 1 : 0) + (*has_root_ ? 1 : 0);
    if (words.size() < time + 4) {
      throw InputError("the row is cut short");
    }
    if (!kind_) {
      throw InputError("neither the log nor its name says which collective was timed; give --collective");
    }
    const Bytes size(parse_whole(words[0], std::uint64_t{1} << 48U));
    if (size == 0_B) {
      return std::nullopt;
    }
    check_kind(words[time + 1], words[time + 2]);
    return TimedCollective{*kind_, checked_gpus(ranks_), size, microseconds(parse_measured(words[time])),
                           hosts_.size() > 1};
  }

  /// The ratio of the two rates depends on the collective. It shows only where they have enough digits.
  void check_kind(std::string_view rate, std::string_view bus_rate) const {
    const double hops = (ranks_ - 1.0) * (kind_ == CollectiveKind::all_reduce ? 2 : 1);
    const double expected = kind_ == CollectiveKind::broadcast ? 1 : hops / ranks_;
    if (!rate.starts_with('0') &&
        std::abs(parse_measured(bus_rate) / parse_measured(rate) / expected - 1) > 0.03) {
      throw InputError(fmt::format("busbw over algbw is not {:.2f}, as it is for {} on {} GPUs", expected,
                                   collective_names.at(static_cast<std::size_t>(*kind_)), ranks_));
    }
  }

  std::optional<CollectiveKind> kind_;
  GpuId ranks_ = 0;
  std::set<std::string> hosts_;
  std::optional<bool> has_root_;  // empty until the columns have been named
};

/// Its sizes count elements, and its times are in milliseconds.
[[nodiscard]] inline std::vector<TimedCollective> read_aiconfigurator(std::istream& stream,
                                                                      const std::string& name) {
  constexpr ColumnType text = ColumnType::text;
  RecordReader table(stream, name,
                     {{"op_name", text}, {"nccl_dtype", text}, {"num_gpus"}, {"message_size"}, {"latency"}});
  const auto element = [](std::string_view type) -> std::uint64_t {
    if (type != "half" && type != "int8") {
      throw InputError(fmt::format("{} is neither half nor int8", quote(type)));
    }
    return type == "half" ? 2 : 1;
  };
  std::vector<TimedCollective> rows;
  while (table.next()) {
    rows.push_back({table.field("op_name", parse_collective), table.gpus("num_gpus"),
                    table.bytes("message_size") * table.field("nccl_dtype", element),
                    microseconds(1e3 * table.real("latency"))});
  }
  return rows;
}

}  // namespace detail

RATSIM_INLINE CollectiveKind parse_collective(std::string_view name) {
  if (const std::optional<CollectiveKind> kind = detail::collective_named_in(name)) {
    return *kind;
  }
  throw InputError(
      fmt::format("{} is not one of: {}", detail::quote(name), detail::join(detail::collective_names)));
}

RATSIM_INLINE std::vector<TimedCollective> read_nccl_times(std::istream& stream, const std::string& name,
                                                           std::optional<CollectiveKind> kind) {
  detail::LineReader lines(stream, name);
  detail::NcclTestsLog log(
      kind ? kind : detail::collective_named_in(std::filesystem::path(name).filename().string()));
  std::vector<TimedCollective> rows;
  while (const std::optional<std::string_view> line = lines.next()) {
    if (rows.empty() && detail::lower_case(*line).find("message_size") != std::string::npos) {
      // The blank lines keep the numbers of the others.
      std::stringstream table;
      table << std::string(lines.line_number() - 1, '\n') << *line << '\n';
      while (const std::optional<std::string_view> row = lines.next()) {
        table << *row << '\n';
      }
      rows = detail::read_aiconfigurator(table, name);
      break;
    }
    try {
      if (const std::optional<TimedCollective> row = log.read(*line)) {
        rows.push_back(*row);
      }
    } catch (const InputError& error) {
      lines.refuse_at(lines.line_number(), error.what());
    }
  }
  std::erase_if(rows, [](const TimedCollective& row) { return row.size == 0_B; });
  if (rows.empty()) {
    throw InputError(
        fmt::format("{}: has no times; give the text that nccl-tests prints, and not its JSON", name));
  }
  const auto call = [](const TimedCollective& row) {
    return std::tuple(row.kind, row.gpus, row.size.count());
  };
  std::ranges::sort(rows, {},
                    [&](const TimedCollective& row) { return std::pair(call(row), row.time.count()); });
  rows.erase(std::ranges::unique(rows, {}, call).begin(), rows.end());
  return rows;
}

}  // namespace ratsim
