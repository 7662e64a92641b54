#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/io/detail/trace/binary_trace.hpp"
#include "ratsim/io/detail/trace/text_trace.hpp"

namespace ratsim::detail {

/// The rows of a trace in either format, which its first byte tells apart.
class TraceSource {
 public:
  TraceSource(std::istream& stream, std::string name, std::span<const std::string> columns) {
    if (stream.peek() == binary_trace_magic.front()) {
      if (!columns.empty()) {
        throw InputError(name + ": is a binary trace, which names its own columns");
      }
      binary_.emplace(stream, std::move(name));
    } else {
      text_.emplace(stream, std::move(name), columns);
    }
  }

  [[nodiscard]] const TraceColumns& columns() const { return text_ ? text_->columns() : binary_->columns(); }
  [[nodiscard]] const std::vector<std::string>& notes() const { return text_ ? text_->notes() : no_notes_; }

  /// Writes the fields that the trace has. Returns false at the end.
  [[nodiscard]] bool next(TraceRow& row) { return text_ ? text_->next(row) : binary_->next(row); }

  /// Of the last row. It grows from row to row.
  [[nodiscard]] std::uint64_t place() const { return text_ ? text_->place() : binary_->place(); }
  [[noreturn]] void refuse_at(std::uint64_t place, std::string_view cause) const {
    if (text_) {
      text_->refuse_at(place, cause);
    }
    binary_->refuse_at(place, cause);
  }

 private:
  std::optional<TextTrace> text_;
  std::optional<BinaryTrace> binary_;
  std::vector<std::string> no_notes_;
};

}  // namespace ratsim::detail
