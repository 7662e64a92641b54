#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <istream>
#include <map>
#include <numeric>
#include <sstream>
#include <string>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/io/detail/table/delimited_reader.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/io/routing_reader.hpp"
#include "ratsim/workload/expert_routing.hpp"

namespace ratsim {
namespace detail {

/// Loads by layer and expert. Layers with no load are dense, and are left out.
class LoadTable {
 public:
  /// Returns false if that cell is there already.
  bool add(std::uint64_t layer, ExpertId expert, double load) {
    return layers_[layer].emplace(expert, load).second;
  }

  /// Whether only the last layer lacks experts, and only its last ones, as in a file that is cut off.
  [[nodiscard]] bool ends_early() const {
    const auto whole = [all = experts()](const auto& layer) { return layer.second.size() == all; };
    return std::ranges::count_if(layers_, whole) + 1 == std::ssize(layers_) && !whole(*layers_.rbegin()) &&
           layers_.rbegin()->second.rbegin()->first + 1 == layers_.rbegin()->second.size();
  }

  void check_no_gaps() const {
    const ExpertId all = experts();
    for (const auto& [layer, cells] : layers_) {
      if (cells.size() != all) {
        throw InputError(fmt::format("layer {} has loads for {} of the {} experts; the file may be cut off",
                                     layer, cells.size(), all));
      }
    }
  }

  /// An expert that has no cell has no load.
  [[nodiscard]] ExpertRouting routing() const {
    ExpertRouting routing{.experts = experts()};
    if (layers_.size() * *routing.experts > max_count) {
      throw InputError(fmt::format("{} layers of {} experts are too many", layers_.size(), *routing.experts));
    }
    for (const auto& [layer, cells] : layers_) {
      std::vector<double> loads(*routing.experts);
      for (const auto& [expert, load] : cells) {
        loads[expert] = load;
      }
      routing.omits_unused = routing.omits_unused || cells.size() < loads.size();
      if (std::ranges::max(loads) > 0) {
        routing.loads.push_back(loads);
      }
    }
    if (routing.loads.empty()) {
      throw InputError("no expert has any load");
    }
    return routing;
  }

 private:
  [[nodiscard]] ExpertId experts() const {
    ExpertId count = 0;
    for (const auto& [layer, cells] : layers_) {
      count = std::max(count, cells.rbegin()->first + 1);
    }
    return count;
  }

  std::map<std::uint64_t, std::map<ExpertId, double>> layers_;
};

[[nodiscard]] inline ExpertId parse_expert(std::string_view text) {
  return static_cast<ExpertId>(parse_whole(text, max_experts - 1));
}

inline constexpr std::array<Column, 3> counts_columns = {
    Column{.name = "layer"}, Column{.name = "expert"},
    Column{.name = "tokens", .synonyms = "count counts numtokens tokencount load hits activations"}};

inline constexpr TableFormat counts_format = {
    .name = "routing", .version = 1, .columns = counts_columns, .required = 3};

[[nodiscard]] inline ExpertRouting routing_from_counts(std::istream& stream, const std::string& name) {
  DelimitedReader rows(stream, name, counts_format);
  const auto whole = [](std::string_view text) { return parse_whole(text); };
  LoadTable table;
  while (rows.next()) {
    if (!table.add(rows.field(0, whole), rows.field(1, parse_expert),
                   static_cast<double>(rows.field(2, whole)))) {
      rows.refuse("this layer and expert have a row already");
    }
  }
  // SGLang, whose column is `count`, writes no row for an unused expert, even if that is the last.
  const bool sglang = lower_case(rows.columns()[2]->name) == "count";
  return blaming(name, [&] {
    if (!sglang && table.ends_early()) {
      table.check_no_gaps();
    }
    ExpertRouting routing = table.routing();
    routing.omits_unused = routing.omits_unused || sglang;
    return routing;
  });
}

/// ESFT's `token_scores` by keys, or SGLang's `logical_count` by position, perhaps for several recordings.
[[nodiscard]] inline ExpertRouting routing_from_json(const Json& json) {
  const char* key = json.contains("token_scores") ? "token_scores" : "logical_count";
  if (!json.contains(key) || !json[key].is_structured()) {
    throw InputError("routing in JSON has token_scores or logical_count, by layer and expert");
  }
  const Json& all = json[key];
  const bool several =
      all.is_array() && !all.empty() && all[0].is_array() && !all[0].empty() && all[0][0].is_array();
  std::map<std::pair<std::uint64_t, ExpertId>, double> sums;
  for (const Json& recording : several ? all : Json::array({all})) {
    for (const auto& layer : recording.items()) {
      for (const auto& cell : layer.value().items()) {
        blaming(fmt::format("{}[{}][{}]", key, printable(layer.key()), printable(cell.key())), [&] {
          if (!cell.value().is_number() || cell.value().get<double>() < 0) {
            throw InputError("is not a number from 0 up");
          }
          sums[{parse_whole(layer.key()), parse_expert(cell.key())}] += cell.value().get<double>();
        });
      }
    }
  }
  LoadTable table;
  for (const auto& [place, load] : sums) {
    table.add(place.first, place.second, load);
  }
  table.check_no_gaps();
  return table.routing();
}

/// One sequence: its experts, and then perhaps an empty field and as many gate weights.
inline void append_choices(std::string_view line, std::vector<ExpertId>& choices, bool& weighted) {
  const std::size_t found = line.find_first_of("\t,;|");
  std::vector<std::string_view> fields;
  if (split_fields(line, found == std::string_view::npos ? ' ' : line[found], fields) != RowShape::whole) {
    throw InputError("a quote is not closed where its field ends");
  }
  const auto gap = std::ranges::find_if(fields, [](std::string_view field) {
    return field.empty() || field.find('.') != std::string_view::npos;
  });
  const auto weights =
      std::count_if(gap, fields.end(), [](std::string_view field) { return !field.empty(); });
  if (std::any_of(gap, fields.end(), [](std::string_view field) {
        return field.find('.') == std::string_view::npos && !field.empty() && field != "0" && field != "1" &&
               field.find('e') == std::string_view::npos;
      })) {
    throw InputError("what follows the experts is no gate weight; a value may be missing");
  }
  weighted = weighted || weights > 0;
  if (weighted && weights != gap - fields.begin()) {
    throw InputError(fmt::format("the line has {} experts but {} gate weights; it may be cut off",
                                 gap - fields.begin(), weights));
  }
  std::transform(fields.begin(), gap, std::back_inserter(choices),
                 [](std::string_view id) { return id == "-1" ? no_expert : parse_expert(id); });
}

/// A title is one field with few numbers. Anything else would be a header, or a damaged row.
[[nodiscard]] inline bool is_title(std::string_view line) {
  const std::vector<std::string_view> cells = split(line, ",;|\t\"");
  if (cells.empty()) {
    return true;
  }
  const auto is_number = [](std::string_view word) { return is_digit(word.front()); };
  const std::vector<std::string_view> words = split(cells.front(), " ");
  return cells.size() == 1 && !looks_like_data(line) && !is_number(words.front()) &&
         std::ranges::count_if(words, is_number) < 2;
}

[[nodiscard]] inline ExpertRouting routing_from_tokens(const std::string& text, const std::string& name) {
  ExpertRouting routing;
  std::istringstream stream(text);
  LineReader lines(stream, name);
  std::size_t common = 0;
  std::size_t common_before = 0;
  bool weighted = false;
  while (const std::optional<std::string_view> line = lines.next()) {
    check_format_version(*line, counts_format.name, counts_format.version,
                         [&](std::string_view cause) { lines.refuse_at(lines.line_number(), cause); });
    const std::size_t start = line->find_first_not_of(",;|\t\" ");
    if (start == std::string_view::npos || is_comment(trim(*line)) ||
        (common == 0 && is_title(line->substr(start)))) {
      continue;
    }
    blaming(fmt::format("{}:{}", name, lines.line_number()), [&] {
      if (common == 0 && !is_digit((*line)[start]) && (*line)[start] != '-') {
        throw InputError("is neither a line of expert ids nor the header layer, expert, tokens");
      }
      append_choices(*line, routing.choices, weighted);
    });
    common_before = std::exchange(common, std::gcd(common, routing.choices.size()));
  }
  if (!weighted && common < common_before && is_digit(text.back())) {
    throw InputError(
        fmt::format("{}:{}: the last line has no end, and does not fit top-{}; it may be cut off", name,
                    lines.line_number(), common_before));
  }
  if (common == 0) {
    throw InputError(
        fmt::format("{}: has neither lines of expert ids nor the columns layer, expert and tokens", name));
  }
  for (const ExpertId expert : routing.choices) {
    if (expert != no_expert) {
      routing.experts = std::max(routing.experts.value_or(0), expert + 1);
    }
  }
  if (!routing.experts) {
    throw InputError(fmt::format("{}: no token picks an expert", name));
  }
  routing.omits_unused = true;
  routing.top_k = static_cast<std::uint32_t>(common);
  return routing;
}

}  // namespace detail

RATSIM_INLINE ExpertRouting read_expert_routing(std::istream& stream, const std::string& name) {
  const std::string text = detail::read_text(stream, name);
  if (detail::looks_like_json(text)) {
    return blaming(name, [&] { return detail::routing_from_json(detail::parse_json(text)); });
  }
  std::istringstream rows(text);
  const std::string_view head = std::string_view(text).substr(0, 4096);
  const bool counts = std::ranges::any_of(detail::split(head, "\r\n"), [](std::string_view line) {
    const std::string_view names = detail::is_comment(line) ? detail::comment_body(line) : line;
    const detail::TableHeader header = detail::header_in(names, detail::counts_format);
    // A title such as "Expert ids of layer 3" is no header.
    return header.columns.missing(2).empty() && (header.delimiter != ' ' || header.columns.known() == 3);
  });
  return counts ? detail::routing_from_counts(rows, name) : detail::routing_from_tokens(text, name);
}

}  // namespace ratsim
