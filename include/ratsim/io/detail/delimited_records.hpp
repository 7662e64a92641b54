#pragma once

#include <cstdint>
#include <istream>
#include <optional>
#include <string>

#include "ratsim/core/units.hpp"

// Protobuf messages in a row, each after its length as a varint.
namespace ratsim::detail {

/// Empty if the stream ends within it, or it is longer than a varint can be.
[[nodiscard]] inline std::optional<Bytes> read_record_length(std::istream& stream) {
  std::uint64_t length = 0;
  for (unsigned shift = 0; shift < 63; shift += 7) {
    const int byte = stream.get();
    if (byte == std::istream::traits_type::eof()) {
      break;
    }
    length |= (static_cast<std::uint64_t>(byte) & 0x7fU) << shift;
    if (byte < 0x80) {
      return Bytes(length);
    }
  }
  return std::nullopt;
}

/// Returns false if the stream ends first.
[[nodiscard]] inline bool read_record(std::istream& stream, Bytes length, std::string& record) {
  record.resize(length.count());
  return static_cast<bool>(stream.read(record.data(), static_cast<std::streamsize>(record.size())));
}

}  // namespace ratsim::detail
