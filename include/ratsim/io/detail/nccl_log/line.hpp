#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"

namespace ratsim::nccl::detail {

/// `HOST:PID:THREAD [DEVICE] NCCL INFO` and then words, most of them a name and its value. A launcher may
/// have put text of its own in front.
class LogLine {
 public:
  /// Empty unless it is such a line.
  [[nodiscard]] static std::optional<LogLine> of(std::string_view text) {
    constexpr std::string_view mark = "NCCL INFO ";
    const std::size_t at = text.find(mark);
    return at == std::string_view::npos
               ? std::nullopt
               : std::optional(LogLine(text.substr(0, at), text.substr(at + mark.size())));
  }

  [[nodiscard]] bool is_call() const { return words_.size() > 1 && words_[1] == "opCount"; }
  [[nodiscard]] bool ends_init() const { return text("Init").starts_with("COMPLETE") && has("nranks"); }
  /// Of a call.
  [[nodiscard]] std::string_view name() const { return words_.front().substr(0, words_.front().find(':')); }

  [[nodiscard]] bool has(std::string_view key) const { return !text(key).empty(); }
  [[nodiscard]] std::string_view text(std::string_view key) const {
    const auto found = std::ranges::find(words_, key);
    return words_.end() - found < 2 ? std::string_view() : found[1];
  }

  /// A null pointer is 0.
  [[nodiscard]] std::uint64_t number(std::string_view key, std::uint64_t most = UINT64_MAX) const {
    if (!has(key)) {
      throw ConfigError(key, "is missing; the line may be cut off, or mixed with other output");
    }
    return text(key) == "(nil)" ? 0
                                : blaming(key, [&] { return ratsim::detail::parse_whole(text(key), most); });
  }

  std::string_view host;
  std::string_view process;
  std::string_view device;

 private:
  LogLine(std::string_view head, std::string_view rest) : words_(ratsim::detail::split(rest, " \t,=[]")) {
    const std::size_t open = head.rfind('[');
    if (open == std::string_view::npos) {
      return;
    }
    device = head.substr(open + 1, head.find(']', open) - open - 1);
    const std::vector<std::string_view> before = ratsim::detail::split(head.substr(0, open), " \t]|");
    if (const auto parts = ratsim::detail::split(before.empty() ? "" : before.back(), ":");
        parts.size() >= 3) {
      host = parts[parts.size() - 3];
      process = parts[parts.size() - 2];
    }
  }

  std::vector<std::string_view> words_;
};

}  // namespace ratsim::nccl::detail
