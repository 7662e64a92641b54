#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

// What the reader and the writer of binary traces share. docs/formats.md describes the bytes.
namespace ratsim::detail {

/// No text begins with the first byte, and a change of line endings spoils the last.
inline constexpr std::string_view binary_trace_magic = "\x7fRATSIM\n";
inline constexpr std::uint16_t binary_trace_version = 1;
inline constexpr std::size_t largest_trace_block = 65536;
/// A byte of flags, and eight varints of ten bytes.
inline constexpr std::size_t longest_binary_row = 81;

template <std::unsigned_integral T>
[[nodiscard]] std::string to_little_endian(T value) {
  std::string bytes;
  for (std::size_t at = 0; at < sizeof(T); ++at) {
    bytes += static_cast<char>(std::uint64_t{value} >> (8 * at));
  }
  return bytes;
}

template <std::unsigned_integral T>
[[nodiscard]] T from_little_endian(std::string_view bytes) {
  std::uint64_t value = 0;
  for (std::size_t at = 0; at < sizeof(T); ++at) {
    value |= std::uint64_t{static_cast<unsigned char>(bytes[at])} << (8 * at);
  }
  return static_cast<T>(value);
}

/// Makes a small step small whichever its sign: 0, -1, 1, -2 become 0, 1, 2, 3.
[[nodiscard]] constexpr std::uint64_t to_zigzag(std::uint64_t step) {
  return (step << 1U) ^ (0 - (step >> 63U));
}
[[nodiscard]] constexpr std::uint64_t from_zigzag(std::uint64_t code) {
  return (code >> 1U) ^ (0 - (code & 1U));
}

}  // namespace ratsim::detail
