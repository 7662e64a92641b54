#pragma once

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/io/detail/table/delimited_reader.hpp"
#include "ratsim/io/detail/table/timestamp.hpp"
#include "ratsim/io/json.hpp"
#include "ratsim/workload/kv_migration.hpp"

namespace ratsim::detail {

struct LoggedRequest {
  std::size_t line = 0;
  Prompt prompt{};
  /// In picoseconds from any origin if the log has dates, and otherwise in 10^-12 of the log's unit.
  Wide time = 0;
};

/// The requests of a table or of JSON lines, in the order of the file, and what its layout says of them.
struct RequestLog {
  RequestLog(std::istream& stream, const std::string& name, bool json) {
    json ? read_json_lines(stream, name) : read_table(stream, name);
  }

  std::vector<LoggedRequest> requests;
  bool has_times = false;
  /// The picoseconds in the unit of time, if the file states it by dates or by a column's name.
  std::optional<std::uint64_t> stated_unit;
  /// The same, and the tokens of a hash, as the publisher of this layout has them.
  std::optional<std::uint64_t> usual_unit;
  std::uint32_t usual_hash_tokens = mooncake_hash_tokens;

  static constexpr std::uint32_t mooncake_hash_tokens = 512;

 private:
  enum Field : std::uint8_t { input, output, time, hashes };
  static constexpr std::array<Column, 4> columns = {
      Column{.name = "input_length",
             .synonyms =
                 "contexttokens requesttokens numprefilltokens prefilltokens inputtokens prompttokens "
                 "inputlen promptlen promptlength isl"},
      Column{.name = "output_length",
             .synonyms = "generatedtokens responsetokens numdecodetokens decodetokens outputtokens "
                         "completiontokens outputlen osl"},
      Column{.name = "timestamp",
             .type = ColumnType::timestamp,
             .synonyms = "time ts arrivedat arrival arrivaltime datetime",
             .hints = "time ts arriv date start created submit"},
      Column{.name = "hash_ids",
             .type = ColumnType::text,
             .synonyms = "blockhashids blockhashes",
             .hints = "hash"}};
  static constexpr std::uint32_t bailian_hash_tokens = 16;

  /// BurstGPT's layout is known by `Request tokens` and Vidur's by `arrived_at`. Both count seconds.
  void take_columns(const ColumnMap& found) {
    has_times = found[time].has_value();
    if (has_times) {
      stated_unit = found[time]->match.unit;
      if (ColumnName(found[input]->name).match({.name = "request_tokens"}) ||
          ColumnName(found[time]->name).match({.name = "arrived_at"})) {
        usual_unit = picoseconds_per_second;
      }
    }
  }

  [[nodiscard]] Wide parse_time(std::string_view text) {
    if (requests.empty() && text.find_first_of(":/") != std::string_view::npos) {
      dated_ = true;
      stated_unit = picoseconds_per_second;
    }
    return dated_ ? parse_timestamp(text) : decimals_.time(text, picoseconds_per_second);
  }

  /// A list of ids, as JSON and data frames write it.
  [[nodiscard]] static std::vector<std::uint64_t> parse_hashes(std::string_view text) {
    std::vector<std::uint64_t> ids;
    for (const std::string_view id : split(text, "[],;| \"")) {
      ids.push_back(parse_whole(id));
    }
    return ids;
  }

  void read_table(std::istream& stream, const std::string& name) {
    DelimitedReader rows(stream, name, {.name = "prompts", .version = 1, .columns = columns, .required = 2});
    decimals_ = DecimalReader(rows.delimiter());
    take_columns(rows.columns());
    while (rows.next()) {
      LoggedRequest request{.line = rows.line(),
                            .prompt = {.input_tokens = rows.field(input, parse_as<std::uint32_t>),
                                       .output_tokens = rows.field(output, parse_as<std::uint32_t>),
                                       .prefix_ids = rows.field(hashes, parse_hashes)}};
      if (has_times) {
        request.time = rows.field(time, [this](std::string_view text) { return parse_time(text); });
      }
      requests.push_back(std::move(request));
    }
  }

  void read_json_lines(std::istream& stream, const std::string& name) {
    LineReader lines(stream, name);
    while (const std::optional<std::string_view> line = lines.next()) {
      if (!trim(*line).empty() && !is_comment(trim(*line))) {
        requests.push_back(blaming(fmt::format("{}:{}", name, lines.line_number()),
                                   [&] { return json_request(parse_json(std::string(*line))); }));
        requests.back().line = lines.line_number();
      }
    }
  }

  /// An object's keys are its header. They are seldom other than those of the line before.
  void take_keys(const Json& json) {
    if (!json.is_object()) {
      throw InputError("a request is a JSON object, with keys such as input_length");
    }
    std::vector<std::string_view> keys;
    for (auto member = json.begin(); member != json.end(); ++member) {
      keys.emplace_back(member.key());
    }
    if (!requests.empty() && std::ranges::equal(keys, keys_.names())) {
      return;
    }
    keys_ = ColumnMap(columns, keys);
    if (const std::vector<std::string_view> missing = keys_.missing(has_times ? 3 : 2); !missing.empty()) {
      throw ConfigError(missing.front(), "is missing");
    }
    keys_.check();
    if (requests.empty()) {
      // Qwen-Bailian's layout differs from Mooncake's by its chats.
      const bool bailian = json.contains("chat_id");
      if (keys_[time] && keys_[time]->match.exact && keys_[input]->match.exact) {
        usual_unit = bailian ? picoseconds_per_second : picoseconds_per_second / 1000;
      }
      usual_hash_tokens = bailian ? bailian_hash_tokens : mooncake_hash_tokens;
      take_columns(keys_);
    } else if (keys_[time] && (!has_times || (!dated_ && keys_[time]->match.unit != stated_unit))) {
      throw ConfigError(keys_[time]->name, "the first request has no time, or has it in another unit");
    }
  }

  [[nodiscard]] LoggedRequest json_request(const Json& json) {
    take_keys(json);
    const auto field = [&](Field column, auto parse) {
      const std::string& key = keys_[column]->name;
      return blaming(key, [&] { return parse(text_of(json[key])); });
    };
    LoggedRequest request{.prompt = {.input_tokens = field(input, parse_as<std::uint32_t>),
                                     .output_tokens = field(output, parse_as<std::uint32_t>)}};
    if (keys_[hashes]) {
      if (!json[keys_[hashes]->name].is_array()) {
        throw ConfigError(keys_[hashes]->name, "must be a list");
      }
      request.prompt.prefix_ids = field(hashes, parse_hashes);
    }
    if (has_times) {
      request.time = field(time, [this](std::string_view text) { return parse_time(text); });
    }
    return request;
  }

  DecimalReader decimals_;
  bool dated_ = false;
  ColumnMap keys_;
};

}  // namespace ratsim::detail
