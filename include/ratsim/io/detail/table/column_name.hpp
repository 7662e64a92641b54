#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/io/detail/table/cell_values.hpp"

namespace ratsim::detail {

/// A `time` must name its unit. A `timestamp` need not, as it may be a date.
enum class ColumnType : std::uint8_t { number, address, size, time, timestamp, op, text };

/// One column of a format. Lists are words apart by spaces.
struct Column {
  std::string_view name;
  ColumnType type = ColumnType::number;
  /// Other names that surely mean this column, with no separators and no unit.
  std::string_view synonyms{};
  /// Words that may mean this column. One of four letters or more also stands for the words that it begins.
  std::string_view hints{};
  /// A column that can take this one's place, and then must not stand beside it.
  std::string_view alternative{};
  /// If set, this column changes nothing unless that one is there.
  std::string_view needed_by{};

  [[nodiscard]] constexpr bool is_time() const {
    return type == ColumnType::time || type == ColumnType::timestamp;
  }
};

struct ColumnMatch {
  /// It is the column's own name, and no synonym.
  bool exact = false;
  /// The picoseconds or bytes of the unit that the name gives, or 16 for an address in hex.
  std::optional<std::uint64_t> unit{};
};

/// A name in a header, as words: `Time (ms)`, `time_ms` and `TimeMs` are the same.
class ColumnName {
 public:
  explicit ColumnName(std::string_view text) {
    constexpr std::size_t longest = 100;
    const auto is_lower = [](char c) { return c >= 'a' && c <= 'z'; };
    for (const std::string_view part : split(text.substr(0, longest), " _-()[]./")) {
      words_.emplace_back();
      for (std::size_t at = 0; at < part.size(); ++at) {
        const bool capital = part[at] >= 'A' && part[at] <= 'Z';
        if (capital && at > 0 && is_lower(part[at - 1]) && at + 1 < part.size() && is_lower(part[at + 1])) {
          words_.emplace_back();
        }
        words_.back() += part[at];
      }
    }
  }

  [[nodiscard]] const std::vector<std::string>& words() const { return words_; }

  [[nodiscard]] std::optional<ColumnMatch> match(const Column& column) const {
    const ColumnName own(column.name);
    if (joined() == own.joined()) {
      return ColumnMatch{.exact = true, .unit = own.unit_for(column)};
    }
    const std::optional<std::uint64_t> unit = unit_for(column);
    if (column.type == ColumnType::time && !unit) {
      return std::nullopt;
    }
    // Words that add nothing, as in `time in us` and `src_gpu_id`, are dropped one by one.
    const std::string_view fillers =
        column.type == ColumnType::number ? "id gpu rank index idx no number" : "in";
    for (std::size_t count = words_.size() - (unit ? 1 : 0); count > 0; --count) {
      if (joined(count) == own.joined() || has_word(column.synonyms, joined(count))) {
        return ColumnMatch{.unit = unit};
      }
      if (!has_word(fillers, lower_case(words_[count - 1]))) {
        break;
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] bool hints_at(const Column& column) const {
    const auto is_span = [](const std::string& word) {
      return has_word("latency duration elapsed", lower_case(word));
    };
    if (column.is_time() && std::ranges::any_of(words_, is_span)) {
      return false;
    }
    return misspells(column.name) || (column.is_time() && !words_.empty() && time_unit(words_.back())) ||
           std::ranges::any_of(words_, [&](const std::string& word) { return is_hint(word, column); });
  }

  [[nodiscard]] bool ends_in_hint_at(const Column& column) const {
    return column.type != ColumnType::number && column.type != ColumnType::text && !words_.empty() &&
           is_hint(words_.back(), column);
  }

 private:
  [[nodiscard]] std::string joined(std::size_t count = SIZE_MAX) const {
    std::string all;
    for (std::size_t at = 0; at < std::min(count, words_.size()); ++at) {
      all += words_[at];
    }
    return lower_case(all);
  }

  [[nodiscard]] std::optional<std::uint64_t> unit_for(const Column& column) const {
    if (words_.size() < 2) {
      return std::nullopt;
    }
    if (column.type == ColumnType::address && lower_case(words_.back()) == "hex") {
      return 16;
    }
    if (column.type == ColumnType::size) {
      return size_unit(words_.back());
    }
    return column.is_time() ? time_unit(words_.back()) : std::nullopt;
  }

  [[nodiscard]] static bool is_hint(std::string_view word, const Column& column) {
    const std::string lower = lower_case(word);
    return std::ranges::any_of(split(column.hints, " "), [&](std::string_view hint) {
      return hint.size() >= 4 ? lower.starts_with(hint) : lower == hint;
    });
  }

  /// Letters in another order, or one wrong letter in a name that is long enough to tell.
  [[nodiscard]] bool misspells(std::string_view name) const {
    const std::string mine = joined();
    const std::string own = ColumnName(name).joined();
    return std::ranges::is_permutation(mine, own) || (own.size() >= 5 && edit_distance(mine, own) <= 1);
  }

  std::vector<std::string> words_;
};

}  // namespace ratsim::detail
