#pragma once

#include <compare>
#include <concepts>
#include <cstdint>

#include "ratsim/core/units.hpp"

namespace ratsim {

/// A byte address. Addresses of different spaces do not mix.
template <class Space>
class Address {
 public:
  constexpr Address() = default;
  template <std::integral Value>
  constexpr explicit Address(Value value) : value_(static_cast<std::uint64_t>(value)) {}

  [[nodiscard]] constexpr std::uint64_t value() const { return value_; }

  friend constexpr auto operator<=>(Address, Address) = default;
  friend constexpr Address operator+(Address a, Bytes offset) { return Address(a.value_ + offset.count()); }
  friend constexpr Bytes operator-(Address a, Address b) { return Bytes(a.value_ - b.value_); }

 private:
  std::uint64_t value_ = 0;
};

/// Network Physical Address: what a remote request carries.
using Npa = Address<struct NetworkSpace>;
/// System Physical Address: what the destination's memory takes.
using Spa = Address<struct SystemSpace>;

/// An NPA without its low bits: a page, or the region under one entry of an upper table level.
using PageNumber = Quantity<struct PageUnit, std::uint64_t>;

/// The width of UALink's address field.
inline constexpr unsigned max_npa_bits = 57;

/// The kind of a remote access. `translate` only warms the Link MMU.
enum class Op : std::uint8_t { store, load, atomic, translate };

/// The way that a transfer takes.
enum class Via : std::uint8_t {
  /// The usual one between its two GPUs.
  any,
  /// The same, but it is refused if that leaves the pod.
  pod,
  /// Through the switch, as the first step of a multicast or as one of those that follow it.
  multicast,
  multicast_copy,
};

/// Where one page lies, or a run of pages that are contiguous in both spaces.
struct Translation {
  Npa npa{};
  Spa spa{};
  Bytes bytes{};
  Bytes page_size{};

  [[nodiscard]] constexpr bool covers(Npa address) const { return address - npa < bytes; }
  /// The SPA of an address that it covers.
  [[nodiscard]] constexpr Spa apply(Npa address) const { return spa + (address - npa); }
  friend constexpr bool operator==(const Translation&, const Translation&) = default;
};

/// A range of one tenant's NPAs and the SPAs behind it.
struct Mapping {
  Npa npa{};
  Spa spa{};
  Bytes bytes{};
  TenantId tenant = 0;

  friend constexpr bool operator==(const Mapping&, const Mapping&) = default;
};

inline namespace literals {

constexpr Npa operator""_npa(unsigned long long value) { return Npa(value); }
constexpr Spa operator""_spa(unsigned long long value) { return Spa(value); }

}  // namespace literals

namespace detail {

[[nodiscard]] constexpr Bytes round_up(Bytes size, Bytes unit) { return unit * ((size + unit - 1_B) / unit); }

/// Whether `bytes` from `start` stay below 2^bits.
[[nodiscard]] constexpr bool fits(std::uint64_t start, Bytes bytes, unsigned bits) {
  const std::uint64_t limit = std::uint64_t{1} << bits;
  return start < limit && bytes.count() <= limit - start;
}

}  // namespace detail
}  // namespace ratsim
