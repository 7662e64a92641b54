#pragma once

#include <fmt/format.h>
#include <boost/crc.hpp>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <ostream>
#include <string>
#include <string_view>

#include "ratsim/core/parse.hpp"
#include "ratsim/io/detail/trace/binary_trace_format.hpp"
#include "ratsim/io/detail/trace/trace_row.hpp"
#include "ratsim/sim/arrival.hpp"

// Writers of a trace's rows, one for each format. The stream must outlive them.
namespace ratsim::detail {

/// All that an `Arrival` holds: every column but `bytes`.
inline constexpr TraceColumns arrival_columns = {.present = 0b1011'1111};

[[nodiscard]] constexpr TraceRow to_row(const Request& request, GpuId destination) {
  TraceRow row;
  row[TraceField::npa] = request.npa.value();
  row[TraceField::time] = static_cast<std::uint64_t>(request.arrival.count());
  row[TraceField::station] = request.station;
  row[TraceField::src] = request.source;
  row[TraceField::dst] = destination;
  row[TraceField::op] = static_cast<std::uint64_t>(request.op);
  row[TraceField::tenant] = request.tenant;
  return row;
}

class TextTraceEncoder {
 public:
  TextTraceEncoder(std::ostream& stream, const TraceColumns& columns) : stream_(&stream), columns_(columns) {
    write_line([&](TraceField field, Line& line) { line.append(columns_.name(field)); });
  }

  void add(const TraceRow& row) const {
    write_line([&](TraceField field, Line& line) { append(field, row[field], line); });
  }

 private:
  using Line = fmt::memory_buffer;

  template <std::invocable<TraceField, Line&> Cell>
  void write_line(Cell cell) const {
    Line line;
    for (const TraceField field : all_trace_fields) {
      if (columns_.has(field)) {
        cell(field, line);
        line.push_back(',');
      }
    }
    line[line.size() - 1] = '\n';
    stream_->write(line.data(), static_cast<std::streamsize>(line.size()));
  }

  void append(TraceField field, std::uint64_t value, Line& line) const {
    if (field == TraceField::npa) {
      fmt::format_to(fmt::appender(line), "{:#x}", value);
    } else if (field == TraceField::op) {
      line.append(to_string(static_cast<Op>(value)));
    } else if (field == TraceField::time && columns_.picoseconds) {
      fmt::format_to(fmt::appender(line), "{}.{:03}", value / 1000, value % 1000);
    } else {
      const fmt::format_int digits(value);
      line.append(std::string_view(digits.data(), digits.size()));
    }
  }

  std::ostream* stream_;
  TraceColumns columns_;
};

class BinaryTraceEncoder {
 public:
  BinaryTraceEncoder(std::ostream& stream, const TraceColumns& columns) : stream_(&stream) {
    write(binary_trace_magic);
    write(to_little_endian(binary_trace_version));
    write(to_little_endian(columns.present));
    write(to_little_endian(static_cast<std::uint8_t>(columns.picoseconds)));
  }

  void add(const TraceRow& row) {
    if (block_.size() + longest_binary_row > largest_trace_block) {
      write_block();
    }
    const std::size_t start = block_.size();
    block_ += '\0';
    unsigned changed = 0;
    for (std::size_t field = 0; field < trace_fields; ++field) {
      const std::uint64_t step = row.values[field] - last_.values[field];
      if (step != steps_.values[field]) {
        steps_.values[field] = step;
        changed |= 1U << field;
        append_varint(to_zigzag(step));
      }
    }
    block_[start] = static_cast<char>(changed);
    last_ = row;
    ++rows_;
  }

  void finish() {
    if (!block_.empty()) {
      write_block();
    }
    write(to_little_endian(std::uint32_t{0}));
    write(to_little_endian(rows_));
    write_checksum();
  }

 private:
  void append_varint(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) {
      block_ += static_cast<char>(value | 0x80U);
    }
    block_ += static_cast<char>(value);
  }

  void write_block() {
    write(to_little_endian(static_cast<std::uint32_t>(block_.size())));
    write(block_);
    write_checksum();
    block_.clear();
  }

  void write(std::string_view bytes) {
    crc_.process_bytes(bytes.data(), bytes.size());
    stream_->write(bytes.data(), static_cast<std::streamsize>(bytes.size()));
  }

  void write_checksum() {
    stream_->write(to_little_endian<std::uint32_t>(crc_.checksum()).data(), sizeof(std::uint32_t));
  }

  std::ostream* stream_;
  boost::crc_32_type crc_;
  std::string block_;
  TraceRow last_;
  TraceRow steps_;
  std::uint64_t rows_ = 0;
};

}  // namespace ratsim::detail
