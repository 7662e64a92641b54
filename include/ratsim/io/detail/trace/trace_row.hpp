#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "ratsim/core/config.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/io/detail/table/access_columns.hpp"

// A trace as its file has it, before any setting gives it a meaning.
namespace ratsim::detail {

enum class TraceField : std::uint8_t { npa, time, station, src, dst, op, bytes, tenant };
inline constexpr std::size_t trace_fields = 8;

/// A field that the trace does not have is zero.
struct TraceRow {
  std::array<std::uint64_t, trace_fields> values{};

  [[nodiscard]] constexpr std::uint64_t& operator[](TraceField field) {
    return values[static_cast<std::size_t>(field)];
  }
  [[nodiscard]] constexpr std::uint64_t operator[](TraceField field) const {
    return values[static_cast<std::size_t>(field)];
  }
};

/// The most that each field can hold.
inline constexpr TraceRow trace_limits = {{std::numeric_limits<std::uint64_t>::max(), max_ticks,
                                           std::numeric_limits<StationId>::max(), max_gpus - 1, max_gpus - 1,
                                           op_names.size() - 1, std::numeric_limits<std::uint64_t>::max(),
                                           std::numeric_limits<TenantId>::max()}};

/// Each field's column, and last the other column that can hold the time.
inline constexpr std::array<Column, trace_fields + 1> trace_columns = {
    npa_column,
    Column{.name = "cycle",
           .synonyms = "cycles clk clock arrivalcycle issuecycle startcycle timecycles timestampcycles",
           .alternative = "time_ns"},
    Column{.name = "station", .hints = "station port link"},
    src_column,
    dst_column,
    op_column,
    bytes_column,
    tenant_column,
    Column{.name = time_column.name,
           .type = time_column.type,
           .synonyms = time_column.synonyms,
           .hints = time_column.hints,
           .alternative = "cycle"}};

struct TraceColumns {
  /// A bit for each field.
  std::uint8_t present = 0;
  /// The time is `time_ns`, held in picoseconds, and not `cycle`.
  bool picoseconds = false;

  [[nodiscard]] constexpr bool has(TraceField field) const { return (present & bit(field)) != 0; }
  constexpr void add(TraceField field) { present |= bit(field); }
  constexpr void remove(TraceField field) { present &= static_cast<std::uint8_t>(~bit(field)); }

  /// Its place in `trace_columns`.
  [[nodiscard]] constexpr std::size_t column(TraceField field) const {
    return field == TraceField::time && picoseconds ? trace_fields : static_cast<std::size_t>(field);
  }
  [[nodiscard]] constexpr std::string_view name(TraceField field) const {
    return trace_columns[column(field)].name;
  }

 private:
  [[nodiscard]] static constexpr std::uint8_t bit(TraceField field) {
    return static_cast<std::uint8_t>(1U << static_cast<unsigned>(field));
  }
};

/// In the order in which ratsim writes them.
inline constexpr std::array<TraceField, trace_fields> all_trace_fields = {
    TraceField::time, TraceField::dst, TraceField::station, TraceField::src,
    TraceField::npa,  TraceField::op,  TraceField::tenant,  TraceField::bytes};

}  // namespace ratsim::detail
