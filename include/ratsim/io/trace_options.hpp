#pragma once

#include <cstddef>
#include <cstdint>

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/io/detail/trace/trace_row.hpp"

namespace ratsim {

/// The rows of a trace that is in none of ratsim's own formats.
class ImportedRows {
 public:
  virtual ~ImportedRows() = default;

  [[nodiscard]] virtual detail::TraceColumns columns() const = 0;
  /// Writes the fields that the trace has. Returns false at the end.
  [[nodiscard]] virtual bool next(detail::TraceRow& row) = 0;
  /// The line or record of the last row.
  [[nodiscard]] virtual std::uint64_t place() const = 0;
  /// How a message names it, such as `kernel-1.traceg:12`.
  [[nodiscard]] virtual std::string name_of(std::uint64_t place) const = 0;

  /// What was left out that the user may have meant.
  std::vector<std::string> notes;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw InputError(name_of(place()).append(": ").append(cause));
  }
};

/// From `first` up to but not including `end`.
struct AddressRange {
  Npa first{};
  Npa end{};

  [[nodiscard]] constexpr bool contains(Npa npa) const { return first <= npa && npa < end; }
};

/// Reads `FIRST..END`, each in decimal or in hex after `0x`.
[[nodiscard]] inline AddressRange parse_address_range(std::string_view text) {
  const std::size_t dots = text.find("..");
  if (dots == std::string_view::npos) {
    throw InputError(detail::quote(text) + " is not FIRST..END, such as 0x1000..0x2000");
  }
  const AddressRange range{Npa(detail::parse_address(detail::trim(text.substr(0, dots)))),
                           Npa(detail::parse_address(detail::trim(text.substr(dots + 2))))};
  if (range.end <= range.first) {
    throw InputError(detail::quote(text) + " holds no address, as END is not above FIRST");
  }
  return range;
}

struct TraceOptions {
  /// A row may come this many rows later than its time would put it.
  std::size_t reorder_window = 4096;
  /// The columns of a text trace, in place of its header if it has one. `skip` passes over a column.
  std::vector<std::string> columns{};
  /// Keeps only the requests to these addresses, such as the remote ones of a GPU's trace.
  std::optional<AddressRange> addresses{};
};

}  // namespace ratsim
