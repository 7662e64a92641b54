#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <istream>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/io/detail/trace/binary_trace.hpp"
#include "ratsim/io/detail/trace/text_trace.hpp"
#include "ratsim/io/trace_options.hpp"

namespace ratsim::detail {

/// The rows of a trace in any format, less those that `TraceOptions::addresses` leaves out.
class TraceSource {
 public:
  /// Text or binary, which the first byte tells apart.
  TraceSource(std::istream& stream, std::string name, const TraceOptions& options)
      : name_(std::move(name)), addresses_(options.addresses) {
    if (stream.peek() == binary_trace_magic.front()) {
      if (!options.columns.empty()) {
        throw InputError(name_ + ": is a binary trace, which names its own columns");
      }
      columns_ = binary_.emplace(stream, name_).columns();
    } else {
      columns_ = text_.emplace(stream, name_, options.columns).columns();
    }
  }

  TraceSource(std::unique_ptr<ImportedRows> rows, std::string name, const TraceOptions& options)
      : name_(std::move(name)),
        addresses_(options.addresses),
        imported_(std::move(rows)),
        columns_(imported_->columns()) {
    if (!options.columns.empty()) {
      throw InputError(name_ + ": is another tool's trace, whose columns are fixed");
    }
  }

  [[nodiscard]] const TraceColumns& columns() const { return columns_; }
  [[nodiscard]] const std::vector<std::string>& notes() const {
    if (imported_) {
      return imported_->notes;
    }
    return text_ ? text_->notes() : no_notes_;
  }

  /// Writes the fields that the trace has. Returns false at the end.
  [[nodiscard]] bool next(TraceRow& row) { return addresses_ ? next_in_range(row) : next_of_all(row); }

  /// Of the last row. Among rows that have a time, it never falls.
  [[nodiscard]] std::uint64_t place() const {
    if (binary_) {
      return binary_->place();
    }
    return text_ ? text_->place() : imported_->place();
  }
  [[noreturn]] void refuse_at(std::uint64_t place, std::string_view cause) const {
    if (text_) {
      text_->refuse_at(place, cause);
    }
    if (binary_) {
      binary_->refuse_at(place, cause);
    }
    throw InputError(fmt::format("{}: {}", imported_->name_of(place), cause));
  }

 private:
  [[nodiscard]] bool next_of_all(TraceRow& row) {
    if (binary_) {
      return binary_->next(row);
    }
    return text_ ? text_->next(row) : imported_->next(row);
  }

  [[nodiscard, gnu::noinline]] bool next_in_range(TraceRow& row) {
    std::optional<AddressRange> seen;
    while (next_of_all(row)) {
      const Npa npa(row[TraceField::npa]);
      if (addresses_->contains(npa)) {
        kept_any_ = true;
        return true;
      }
      seen =
          seen ? AddressRange{std::min(seen->first, npa), std::max(seen->end, npa)} : AddressRange{npa, npa};
    }
    if (seen && !kept_any_) {
      throw InputError(fmt::format("{}: has no request in {}..{}; its addresses are from {} to {}", name_,
                                   to_string(addresses_->first), to_string(addresses_->end),
                                   to_string(seen->first), to_string(seen->end)));
    }
    return false;
  }

  std::string name_;
  std::optional<AddressRange> addresses_;
  bool kept_any_ = false;
  std::optional<TextTrace> text_;
  std::optional<BinaryTrace> binary_;
  std::unique_ptr<ImportedRows> imported_;
  TraceColumns columns_;
  std::vector<std::string> no_notes_;
};

}  // namespace ratsim::detail
