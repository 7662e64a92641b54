#pragma once

#include <fmt/format.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

#include "ratsim/core/address.hpp"
#include "ratsim/core/clock.hpp"
#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/ratio.hpp"
#include "ratsim/core/units.hpp"

// Quantities as text. Parsing is exact and throws InputError; what is printed parses back unchanged.
namespace ratsim {
namespace detail {

inline constexpr std::array<Unit, 5> size_units = {
    {{"B", 1}, {"KiB", 1U << 10U}, {"MiB", 1U << 20U}, {"GiB", 1U << 30U}, {"TiB", std::uint64_t{1} << 40U}}};

inline constexpr std::array<Unit, 5> time_units = {
    {{"ps", 1}, {"ns", 1'000}, {"us", 1'000'000}, {"ms", 1'000'000'000}, {"s", picoseconds_per_second}}};

inline constexpr std::array<std::string_view, 4> op_names = {"store", "load", "atomic", "translate"};

}  // namespace detail

/// `1M`, `1MB` and `1MiB` are all 2^20 bytes. A unit is required.
[[nodiscard]] RATSIM_INLINE Bytes parse_size(std::string_view text);

/// Like `parse_size`, but a bare number counts bytes.
[[nodiscard]] RATSIM_INLINE Bytes parse_byte_count(std::string_view text);

/// A time in `ps`, `ns`, `us`, `ms` or `s`, or a number of `cycles`.
[[nodiscard]] RATSIM_INLINE Duration parse_duration(std::string_view text);

/// Rates are powers of ten, and `GB/s` is eight times `Gb/s`.
[[nodiscard]] RATSIM_INLINE BitsPerSecond parse_rate(std::string_view text);

[[nodiscard]] RATSIM_INLINE Hertz parse_frequency(std::string_view text);

[[nodiscard]] RATSIM_INLINE Metres parse_distance(std::string_view text);

/// `0.93`, `93%` or `4:1`.
[[nodiscard]] RATSIM_INLINE Ratio parse_ratio(std::string_view text);

[[nodiscard]] RATSIM_INLINE std::uint32_t parse_count(std::string_view text);

/// `true` or `false`.
[[nodiscard]] RATSIM_INLINE bool parse_flag(std::string_view text);

/// From 1 to 2^24. An error names `key`.
[[nodiscard]] RATSIM_INLINE std::uint32_t parse_positive_count(std::string_view key, std::string_view text);

[[nodiscard]] RATSIM_INLINE Op parse_op(std::string_view text);

[[nodiscard]] RATSIM_INLINE std::string to_string(Bytes size);

/// Exact, such as `50ns` or `1.27924us`.
[[nodiscard]] RATSIM_INLINE std::string to_string(Picoseconds time);

[[nodiscard]] RATSIM_INLINE std::string to_string(Cycles cycles);

/// As settings are stored: a whole number of the largest unit that allows one.
[[nodiscard]] RATSIM_INLINE std::string to_string(const Duration& duration);

[[nodiscard]] RATSIM_INLINE std::string to_string(BitsPerSecond rate);

[[nodiscard]] RATSIM_INLINE std::string to_string(Hertz frequency);

[[nodiscard]] RATSIM_INLINE std::string to_string(Metres distance);

[[nodiscard]] RATSIM_INLINE std::string to_string(Ratio ratio);

template <class Space>
[[nodiscard]] std::string to_string(Address<Space> address) {
  return fmt::format("{:#x}", address.value());
}

[[nodiscard]] constexpr std::string_view to_string(Op op) {
  return detail::op_names.at(static_cast<std::size_t>(op));
}

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/core/parse-inl.hpp"
#endif
