#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <string_view>
#include <utility>

#include "ratsim/core/units.hpp"
#include "ratsim/mmu/stats.hpp"

namespace ratsim {

/// Round trips from taking a tag to freeing it, summed over the requests between nodes.
struct RoundTrips {
  /// Until the request leaves its source station's port.
  Picoseconds source{};
  /// Links, switch, the switch's port and the wait for a clock edge.
  Picoseconds fabric{};
  Picoseconds translation{};
  /// The port into the destination's local fabric.
  Picoseconds destination{};
  /// The destination's local fabric and memory.
  Picoseconds memory{};
  /// The acknowledgement or reply.
  Picoseconds response{};
  /// How much later the switch's port lets a request go than it would with unlimited credits. This is no part
  /// of `fabric`.
  Picoseconds credits{};

  [[nodiscard]] constexpr Picoseconds total() const {
    return source + fabric + translation + destination + memory + response + credits;
  }
  friend constexpr bool operator==(const RoundTrips&, const RoundTrips&) = default;
};

namespace detail {

inline constexpr std::array<std::pair<std::string_view, Picoseconds RoundTrips::*>, 7> round_trip_parts = {{
    {"source", &RoundTrips::source},
    {"fabric", &RoundTrips::fabric},
    {"credits", &RoundTrips::credits},
    {"translation", &RoundTrips::translation},
    {"destination", &RoundTrips::destination},
    {"memory", &RoundTrips::memory},
    {"response", &RoundTrips::response},
}};

}  // namespace detail

/// Totals of a pod. Subtract a snapshot to leave out a warm-up.
struct PodStats {
  /// Over all GPUs.
  MmuStats mmu{};
  RoundTrips round_trips{};
  /// Requests on the scale-up planes. Unless translation is free, these are the ones in `mmu`.
  std::uint64_t remote_requests = 0;
  /// Requests inside a node, which are not translated.
  std::uint64_t node_requests = 0;
  /// The translate-only ones among the remote requests.
  std::uint64_t pretranslations = 0;
  /// Payload between different GPUs.
  Bytes bytes{};
  /// Protocol flags and padding that travelled with it.
  Bytes flag_bytes{};
  /// Requests on the scale-out network and through the host, which are not translated either.
  std::uint64_t network_requests = 0;
  std::uint64_t host_requests = 0;

  [[nodiscard]] double translation_share() const {
    return detail::ratio(round_trips.translation.count(), round_trips.total().count());
  }

  PodStats& operator+=(const PodStats& other) {
    return combine(other, [](auto& mine, const auto& theirs) { mine += theirs; });
  }

  friend PodStats operator-(PodStats later, const PodStats& earlier) {
    return later.combine(earlier, [](auto& mine, const auto& theirs) { mine -= theirs; });
  }

  friend bool operator==(const PodStats&, const PodStats&) = default;

 private:
  template <std::invocable<Bytes&, const Bytes&> Apply>
  PodStats& combine(const PodStats& other, Apply apply) {
    apply(mmu, other.mmu);
    for (const auto& [name, part] : detail::round_trip_parts) {
      apply(round_trips.*part, other.round_trips.*part);
    }
    for (const auto count :
         {&PodStats::remote_requests, &PodStats::node_requests, &PodStats::network_requests,
          &PodStats::host_requests, &PodStats::pretranslations}) {
      apply(this->*count, other.*count);
    }
    apply(bytes, other.bytes);
    apply(flag_bytes, other.flag_bytes);
    return *this;
  }
};

}  // namespace ratsim
