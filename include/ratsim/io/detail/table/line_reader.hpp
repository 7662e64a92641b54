#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <istream>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "ratsim/core/error.hpp"
#include "ratsim/io/detail/text_decoder.hpp"

namespace ratsim::detail {

/// Splits text into lines, whichever of LF, CRLF and CR ends them, in bounded memory.
class LineReader {
 public:
  LineReader(std::istream& stream, std::string name) : decoder_(stream, std::move(name)) {}

  [[nodiscard]] const std::string& name() const { return decoder_.name(); }
  /// Of the last line returned, from 1.
  [[nodiscard]] std::size_t line_number() const { return line_number_; }

  /// Whether the last line returned had no ending.
  [[nodiscard]] bool unended() const { return unended_; }

  /// The view lasts until the next call.
  [[nodiscard]] std::optional<std::string_view> next() {
    while (true) {
      const std::string_view left = std::string_view(text_).substr(start_);
      const auto length = static_cast<std::size_t>(
          std::ranges::find_if(left, [](char c) { return c == '\n' || c == '\r'; }) - left.begin());
      // A line is whole once a character follows its ending, which may be the second half of CRLF.
      if (length + 1 < left.size() || (ended_ && !left.empty())) {
        start_ += std::min(left.size(), length + (left.substr(length).starts_with("\r\n") ? 2 : 1));
        ++line_number_;
        unended_ = length == left.size();
        return left.substr(0, length);
      }
      if (ended_) {
        return std::nullopt;
      }
      if (left.size() > longest_line) {
        refuse_at(line_number_ + 1, "the line is longer than 1MiB");
      }
      text_.erase(0, std::exchange(start_, 0));
      ended_ = !decoder_.append_block(text_);
    }
  }

  /// The text that has been read ahead, up to a zero byte. It may end within a line.
  [[nodiscard]] const char* ahead() const { return text_.c_str() + start_; }

  /// Passes over the first line of `ahead()`, whose `length` includes its ending.
  void skip_line(std::size_t length) {
    start_ += length;
    ++line_number_;
  }

  [[noreturn]] void refuse_at(std::size_t line, std::string_view cause) const {
    throw InputError(fmt::format("{}:{}: {}", name(), line, cause));
  }

  static constexpr std::size_t longest_line = std::size_t{1} << 20U;

 private:
  TextDecoder decoder_;
  std::string text_;
  std::size_t start_ = 0;
  std::size_t line_number_ = 0;
  bool ended_ = false;
  bool unended_ = false;
};

}  // namespace ratsim::detail
