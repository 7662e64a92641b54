#pragma once

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string_view>
#include <utility>

#include "ratsim/core/address.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {

/// One NPA that arrives at a station.
struct Request {
  /// The host's own; it comes back with the completion.
  std::uint64_t id = 0;
  Npa npa{};
  Cycles arrival{};
  StationId station = 0;
  GpuId source = 0;
  TenantId tenant = 0;
  Op op = Op::store;

  friend constexpr bool operator==(const Request&, const Request&) = default;
};

/// Where a request found its translation.
enum class Outcome : std::uint8_t { l1_hit, l1_merge, l2_hit, l2_merge, walk, l3_hit };

inline constexpr std::array<Outcome, 6> all_outcomes = {
    Outcome::l1_hit, Outcome::l1_merge, Outcome::l2_hit, Outcome::l2_merge, Outcome::walk, Outcome::l3_hit};

[[nodiscard]] constexpr std::string_view to_string(Outcome outcome) {
  constexpr std::array<std::string_view, 6> names = {"l1_hit",   "l1_merge", "l2_hit",
                                                     "l2_merge", "walk",     "l3_hit"};
  return names.at(static_cast<std::size_t>(outcome));
}

/// Where a latency went, in the order in which the time passed.
struct LatencyParts {
  Cycles input_queue{};
  Cycles l1{};
  Cycles l2_queue{};
  Cycles l2{};
  Cycles walker_queue{};
  Cycles walk{};
  Cycles drain{};

  [[nodiscard]] constexpr Cycles total() const {
    return input_queue + l1 + l2_queue + l2 + walker_queue + walk + drain;
  }
  constexpr LatencyParts& operator+=(const LatencyParts& more) {
    return *this = {
               input_queue + more.input_queue,   l1 + more.l1,     l2_queue + more.l2_queue, l2 + more.l2,
               walker_queue + more.walker_queue, walk + more.walk, drain + more.drain};
  }
  friend constexpr bool operator==(const LatencyParts&, const LatencyParts&) = default;
};

namespace detail {

inline constexpr std::array<std::pair<std::string_view, Cycles LatencyParts::*>, 7> latency_parts = {{
    {"input_queue", &LatencyParts::input_queue},
    {"l1", &LatencyParts::l1},
    {"l2_queue", &LatencyParts::l2_queue},
    {"l2", &LatencyParts::l2},
    {"walker_queue", &LatencyParts::walker_queue},
    {"walk", &LatencyParts::walk},
    {"drain", &LatencyParts::drain},
}};

}  // namespace detail

/// The record of one finished request.
struct Completion {
  Request request{};
  /// Empty for a fault.
  std::optional<Spa> spa{};
  Outcome outcome = Outcome::l1_hit;
  /// For an `l1_merge`, the outcome of the miss that it joined; otherwise the outcome itself.
  Outcome waited_for = Outcome::l1_hit;
  /// The fault is for want of permission.
  bool denied = false;
  Cycles done{};
  LatencyParts parts{};

  [[nodiscard]] constexpr Cycles latency() const { return done - request.arrival; }
  [[nodiscard]] constexpr Cycles accepted() const { return request.arrival + parts.input_queue; }
  [[nodiscard]] constexpr bool faulted() const { return !spa.has_value(); }
  friend constexpr bool operator==(const Completion&, const Completion&) = default;
};

template <class T>
concept CompletionSink = std::invocable<T&, const Completion&>;

}  // namespace ratsim
