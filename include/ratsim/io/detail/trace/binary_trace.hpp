#pragma once

#include <fmt/format.h>
#include <boost/crc.hpp>

#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <string>
#include <string_view>
#include <utility>

#include "ratsim/core/error.hpp"
#include "ratsim/io/detail/trace/binary_trace_format.hpp"
#include "ratsim/io/detail/trace/trace_row.hpp"

namespace ratsim::detail {

/// The rows of a binary trace, in the order of the file. No row is given out before its block is checked.
class BinaryTrace {
 public:
  BinaryTrace(std::istream& stream, std::string name) : stream_(&stream), name_(std::move(name)) {
    for (const char expected : binary_trace_magic) {
      if (take(1).front() != expected) {
        refuse_byte(offset_ - 1, "this is neither a text trace nor a binary one");
      }
    }
    if (const auto version = take_number<std::uint16_t>(); version != binary_trace_version) {
      throw InputError(
          fmt::format("{}: this is version {} of the binary trace format, and this ratsim reads version {}",
                      name_, version, binary_trace_version));
    }
    columns_.present = take_number<std::uint8_t>();
    const auto unit = take_number<std::uint8_t>();
    columns_.picoseconds = unit == 1;
    if (!columns_.has(TraceField::npa)) {
      refuse_damage(offset_ - 2, "it has no npa column");
    }
    if (unit > (columns_.has(TraceField::time) ? 1 : 0)) {
      refuse_damage(offset_ - 1, "the unit of time is not valid");
    }
  }

  [[nodiscard]] const TraceColumns& columns() const { return columns_; }

  /// Returns false at the end.
  [[nodiscard]] bool next(TraceRow& row) {
    if (at_ == block_.size() && !next_block()) {
      return false;
    }
    const std::size_t start = at_;
    unsigned changed = static_cast<unsigned char>(block_[at_++]);
    if ((changed & ~unsigned{columns_.present}) != 0) [[unlikely]] {
      refuse_damage(block_offset_ + start, "a row has a column that the header lacks");
    }
    for (; changed != 0; changed &= changed - 1) {
      steps_.values[static_cast<std::size_t>(std::countr_zero(changed))] = from_zigzag(take_varint());
    }
    ++rows_;
    for (std::size_t field = 0; field < trace_fields; ++field) {
      const std::uint64_t value = last_.values[field] + steps_.values[field];
      if (value > trace_limits.values[field]) [[unlikely]] {
        refuse_value(static_cast<TraceField>(field), value);
      }
      row.values[field] = last_.values[field] = value;
    }
    return true;
  }

  /// The number of the last row, from 0.
  [[nodiscard]] std::uint64_t place() const { return rows_ - 1; }
  [[noreturn]] void refuse_at(std::uint64_t row, std::string_view cause) const {
    throw InputError(fmt::format("{}: row {}: {}", name_, row, cause));
  }

 private:
  [[noreturn]] void refuse_byte(std::uint64_t offset, std::string_view cause) const {
    throw InputError(fmt::format("{}: byte {}: {}", name_, offset, cause));
  }
  [[noreturn]] void refuse_damage(std::uint64_t offset, std::string_view cause) const {
    refuse_byte(offset, fmt::format("the binary trace is damaged: {}", cause));
  }
  [[noreturn]] void refuse_value(TraceField field, std::uint64_t value) const {
    refuse_at(place(),
              fmt::format("{}: {} is more than {}", columns_.name(field), value, trace_limits[field]));
  }

  /// Shorter than `count` only at the end of the stream.
  [[nodiscard]] std::string take_up_to(std::size_t count) {
    std::string bytes(count, '\0');
    stream_->read(bytes.data(), static_cast<std::streamsize>(count));
    if (stream_->bad()) {
      throw InputError(fmt::format("{}: cannot be read", name_));
    }
    bytes.resize(static_cast<std::size_t>(stream_->gcount()));
    offset_ += bytes.size();
    return bytes;
  }

  [[nodiscard]] std::string take(std::size_t count) {
    std::string bytes = take_up_to(count);
    if (bytes.size() < count) {
      refuse_byte(offset_, fmt::format("the binary trace is cut off, after {} good row(s)", rows_));
    }
    crc_.process_bytes(bytes.data(), bytes.size());
    return bytes;
  }

  template <std::unsigned_integral T>
  [[nodiscard]] T take_number() {
    return from_little_endian<T>(take(sizeof(T)));
  }

  void take_checksum(std::uint64_t block_start) {
    // A CRC that took in its own value would forget all that came before.
    const boost::crc_32_type expected = crc_;
    if (take_number<std::uint32_t>() != expected.checksum()) {
      refuse_damage(block_start, "the block that begins here fails its checksum");
    }
    crc_ = expected;
  }

  [[nodiscard]] std::uint64_t take_varint() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; at_ < block_.size(); shift += 7) {
      const std::uint64_t byte = static_cast<unsigned char>(block_[at_]);
      if (shift == 63 && byte > 1) {
        refuse_damage(block_offset_ + at_, "a number has more than 64 bits");
      }
      ++at_;
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) {
        return value;
      }
    }
    refuse_damage(block_offset_ + at_, "a row runs past the end of its block");
  }

  [[gnu::noinline]] bool next_block() {
    if (ended_) {
      return false;
    }
    const std::uint64_t start = offset_;
    const auto length = take_number<std::uint32_t>();
    if (length == 0) {
      take_end(start);
      return false;
    }
    if (length > largest_trace_block) {
      refuse_damage(start,
                    fmt::format("a block claims {} bytes, and the most is {}", length, largest_trace_block));
    }
    block_offset_ = offset_;
    std::string block = take(length);
    take_checksum(start);
    block_ = std::move(block);
    at_ = 0;
    return true;
  }

  void take_end(std::uint64_t start) {
    const auto rows = take_number<std::uint64_t>();
    take_checksum(start);
    if (rows != rows_) {
      refuse_damage(start, fmt::format("its end marker counts {} row(s), but it has {}", rows, rows_));
    }
    if (!take_up_to(1).empty()) {
      refuse_damage(offset_ - 1, "there is data after its end marker");
    }
    ended_ = true;
  }

  std::istream* stream_;
  std::string name_;
  TraceColumns columns_;
  boost::crc_32_type crc_;
  std::uint64_t offset_ = 0;
  bool ended_ = false;

  std::string block_;
  std::uint64_t block_offset_ = 0;
  std::size_t at_ = 0;

  TraceRow last_;
  TraceRow steps_;
  std::uint64_t rows_ = 0;
};

}  // namespace ratsim::detail
