#pragma once

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"

namespace ratsim::detail {

/// Goes through JSON before it is built, and refuses what the parser would let pass or choke on.
class JsonChecker {
 public:
  static void check(const std::string& text) {
    JsonChecker checker(text);
    nlohmann::ordered_json::sax_parse(checker.stream_, &checker, nlohmann::json::input_format_t::json, true,
                                      true);
  }

  // The rest is what nlohmann's SAX parser calls.
  static bool null() { return true; }
  static bool boolean(bool /*value*/) { return true; }
  static bool number_integer(std::int64_t /*value*/) { return true; }
  static bool number_unsigned(std::uint64_t /*value*/) { return true; }
  static bool number_float(double /*value*/, const std::string& /*text*/) { return true; }
  static bool string(const std::string& /*value*/) { return true; }
  static bool binary(const nlohmann::ordered_json::binary_t& /*value*/) { return true; }
  bool start_object(std::size_t /*size*/) { return open(); }
  bool start_array(std::size_t /*size*/) { return open(); }
  bool end_object() { return close(); }
  bool end_array() { return close(); }

  bool key(const std::string& name) {
    if (!keys_.back().insert(name).second) {
      refuse(fmt::format("the key {} appears twice", quote(name)));
    }
    if (keys_.back().size() > most_keys) {
      refuse(fmt::format("an object has more than {} keys", most_keys));
    }
    return true;
  }

  static bool parse_error(std::size_t /*at*/, const std::string& /*token*/, const std::exception& error) {
    const std::string_view message = error.what();
    throw InputError(printable(message.substr(message.find("] ") + 2, 200)));
  }

 private:
  static constexpr std::size_t deepest = 32;
  /// An object that keeps its order takes time with the square of this.
  static constexpr std::size_t most_keys = 16384;

  explicit JsonChecker(const std::string& text) : text_(text), stream_(text) {}

  bool open() {
    if (keys_.size() == deepest) {
      refuse(fmt::format("the JSON is nested more than {} deep", deepest));
    }
    keys_.emplace_back();
    return true;
  }

  bool close() {
    keys_.pop_back();
    return true;
  }

  [[noreturn]] void refuse(std::string_view cause) {
    const std::string_view read = text_.substr(0, static_cast<std::size_t>(stream_.tellg()));
    throw InputError(fmt::format("line {}: {}", std::ranges::count(read, '\n') + 1, cause));
  }

  std::string_view text_;
  std::istringstream stream_;
  std::vector<std::set<std::string>> keys_;
};

}  // namespace ratsim::detail
