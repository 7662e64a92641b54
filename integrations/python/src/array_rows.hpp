// A trace that is held in NumPy arrays.
#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <limits>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "bindings.hpp"
#include "ratsim/io/trace_options.hpp"

namespace ratsim::python {

/// By the names of a trace's columns, and all of one length. `time_ns` holds picoseconds.
using Arrays = std::map<std::string, py::array_t<std::uint64_t, py::array::c_style>>;

/// It refers to the arrays, and reads them without the interpreter's lock.
class ArrayRows final : public ImportedRows {
 public:
  explicit ArrayRows(const Arrays& arrays) : columns_{.picoseconds = arrays.contains("time_ns")} {
    for (const detail::TraceField field : detail::all_trace_fields) {
      if (const auto found = arrays.find(std::string(columns_.name(field))); found != arrays.end()) {
        columns_.add(field);
        fields_.emplace_back(field, found->second.data());
        size_ = std::min(size_, static_cast<std::uint64_t>(found->second.size()));
      }
    }
  }

  [[nodiscard]] detail::TraceColumns columns() const override { return columns_; }
  [[nodiscard]] std::uint64_t place() const override { return read_ - 1; }
  [[nodiscard]] std::string name_of(std::uint64_t row) const override { return fmt::format("row {}", row); }

  [[nodiscard]] bool next(detail::TraceRow& row) override {
    if (read_ == size_) {
      return false;
    }
    const std::uint64_t at = read_++;
    for (const auto& [field, values] : fields_) {
      row[field] = values[at];
      if (row[field] > detail::trace_limits[field]) [[unlikely]] {
        refuse(fmt::format("{}: {} is more than {}", columns_.name(field), row[field],
                           detail::trace_limits[field]));
      }
    }
    return true;
  }

 private:
  detail::TraceColumns columns_;
  std::vector<std::pair<detail::TraceField, const std::uint64_t*>> fields_;
  std::uint64_t size_ = std::numeric_limits<std::uint64_t>::max();
  std::uint64_t read_ = 0;
};

}  // namespace ratsim::python
