#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <numeric>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/io/detail/table/cell_values.hpp"
#include "ratsim/io/detail/table/column_name.hpp"

// What the labels of a matrix's rows and columns say about its ranks.
namespace ratsim::detail {

/// As spreadsheets and data frames label their sums.
[[nodiscard]] inline bool is_total(std::string_view label) {
  const std::vector<std::string> words = ColumnName(lower_case(label)).words();
  const auto among = [](std::string_view list) {
    return [list](const std::string& word) { return has_word(list, word); };
  };
  return std::ranges::any_of(words, among("total totals sum sums all")) &&
         std::ranges::all_of(
             words, among("total totals sum sums all grand row column col bytes sent received recv in out"));
}

/// The numbers in a label: 1 and 3 in `node1_gpu3`.
[[nodiscard]] inline std::vector<std::uint64_t> numbers_in(std::string_view label) {
  constexpr std::string_view digits = "0123456789";
  std::vector<std::uint64_t> numbers;
  label.remove_suffix(label.ends_with(".0") ? 2 : 0);
  for (std::size_t at = label.find_first_of(digits); at != std::string_view::npos;
       at = label.find_first_of(digits)) {
    const std::size_t end = std::min(label.find_first_not_of(digits, at), label.size());
    numbers.push_back(parse_whole(label.substr(at, end - at)));
    label.remove_prefix(end);
  }
  return numbers;
}

/// The labels of all rows or of all columns.
class AxisLabels {
 public:
  explicit AxisLabels(std::vector<std::string> labels) : labels_(std::move(labels)), ranks_(labels_.size()) {
    std::iota(ranks_.begin(), ranks_.end(), std::size_t{0});
    std::vector<std::vector<std::uint64_t>> keys(labels_.size());
    std::ranges::transform(labels_, keys.begin(), numbers_in);
    const auto unnumbered = std::ranges::find_if(keys, &std::vector<std::uint64_t>::empty);
    if (unnumbered != keys.end() && !std::ranges::all_of(keys, &std::vector<std::uint64_t>::empty)) {
      throw InputError(fmt::format("{} has no number, as the other labels do; remove it, or name it Total",
                                   quote(labels_[static_cast<std::size_t>(unnumbered - keys.begin())])));
    }
    numbered_ = !labels_.empty() && unnumbered == keys.end();
    if (numbered_) {
      rank_by_number(keys);
    }
  }

  [[nodiscard]] const std::vector<std::string>& labels() const { return labels_; }
  [[nodiscard]] bool numbered() const { return numbered_; }
  /// The rank of each label. Labels that are not numbered keep their places.
  [[nodiscard]] const std::vector<std::size_t>& ranks() const { return ranks_; }

 private:
  [[nodiscard]] static std::string without_digits(std::string_view label) {
    std::string words = lower_case(label);
    std::erase_if(words, [](char c) { return is_digit(c) || c == ' ' || c == '.'; });
    return words;
  }

  /// A lone number is the rank, unless the labels count from 1. Several, as of a node and a GPU, only sort.
  void rank_by_number(const std::vector<std::vector<std::uint64_t>>& keys) {
    for (std::size_t at = 1; at < keys.size(); ++at) {
      if (keys[at].size() != keys[0].size()) {
        throw InputError(
            fmt::format("{} and {} are not numbered alike", quote(labels_[0]), quote(labels_[at])));
      }
    }
    std::vector<std::size_t> order = ranks_;
    // The words matter only if numbers repeat, as in `left0` and `right0`.
    const bool repeat = std::set(keys.begin(), keys.end()).size() < keys.size();
    const auto key_of = [&](std::size_t at) {
      return std::pair(repeat ? without_digits(labels_[at]) : "", keys[at]);
    };
    std::ranges::sort(order, {}, key_of);
    if (const auto twice = std::ranges::adjacent_find(order, {}, key_of); twice != order.end()) {
      throw InputError(fmt::format("the label {} appears twice", quote(labels_[*twice])));
    }
    const bool lone = !repeat && std::ranges::all_of(keys, [](const std::vector<std::uint64_t>& numbers) {
      return numbers.size() == 1 && numbers[0] < max_gpus;
    });
    const bool from_one = keys[order.front()][0] == 1 && keys[order.back()][0] == order.size();
    for (std::size_t place = 0; place < order.size(); ++place) {
      ranks_[order[place]] = lone && !from_one ? keys[order[place]][0] : place;
    }
  }

  std::vector<std::string> labels_;
  std::vector<std::size_t> ranks_;
  bool numbered_ = false;
};

}  // namespace ratsim::detail
