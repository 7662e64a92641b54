#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <string_view>

#include "ratsim/core/config.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/nccl/protocol.hpp"

// How NCCL 2.30 chooses an algorithm, a protocol and its channels within one NVLink domain. The constants are
// NCCL's own.
namespace ratsim::nccl::detail {

/// What NCCL calls the algorithm. Within one domain, its tree is a chain.
enum class Pattern : std::uint8_t { ring, tree, nvls };

struct Choice {
  Protocol protocol = Protocol::ll;
  std::uint32_t channels = 1;
  Pattern pattern = Pattern::ring;

  friend bool operator==(const Choice&, const Choice&) = default;
};

/// How often a piece is passed on in a ring.
[[nodiscard]] constexpr GpuId hops_of(CollectiveKind kind, GpuId ranks) {
  return (ranks - 1) * (kind == CollectiveKind::all_reduce ? 2 : 1);
}

/// The payload that a GPU's links carry, in bytes a microsecond.
[[nodiscard]] inline double bus_bandwidth(const Config& config) {
  const auto request = static_cast<double>(config.fabric.request_size.count());
  return static_cast<double>(config.fabric.link_bandwidth.count()) / 8e6 * config.pod.stations *
         config.fabric.efficiency.value() * request /
         (request + static_cast<double>(config.fabric.header_size.count()));
}

/// What NCCL knows of the machine.
struct Machine {
  double bus = 0;
  std::uint32_t channels = 1;
  /// Zero if the group cannot use NVLS.
  std::uint32_t nvls_channels = 0;
  double nvls_efficiency = 1;
};

/// The ranks that reduce under NVLS.
[[nodiscard]] constexpr GpuId heads_of(GpuId ranks) { return std::min(ranks, 32U); }

/// The bytes of a buffer that NVLS handles in a microsecond. A GPU's links carry the share of each head and
/// its own once more, and a head takes at most a sixth of them.
[[nodiscard]] inline double nvls_bandwidth(GpuId ranks, const Machine& machine) {
  return machine.bus * machine.nvls_efficiency * heads_of(ranks) / std::max(heads_of(ranks) + 1, 6U);
}

/// How much of its bandwidth a tree reaches at this size.
[[nodiscard]] inline double tree_correction(Protocol protocol, Bytes size) {
  // Tenths, with A for ten, for each power of two from 64 B.
  constexpr std::array<std::string_view, 3> tenths = {"AAAA987777654456789AAAA", "AAAAA9888766666689999AA",
                                                      "99999998766555567877899"};
  const std::string_view row = tenths.at(static_cast<std::size_t>(protocol));
  const auto place = static_cast<std::size_t>(std::bit_width(size.count() >> 7U));
  return place >= row.size() || row[place] == 'A' ? 1 : (row[place] - '0') / 10.0;
}

/// In microseconds, by NCCL's own formula. It is infinite for what NCCL does not offer.
[[nodiscard]] inline double expected_time(CollectiveKind kind, GpuId ranks, Bytes size,
                                          const Machine& machine, Pattern pattern, Protocol protocol) {
  constexpr double not_offered = std::numeric_limits<double>::infinity();
  const auto of = [protocol](const std::array<double, 3>& values) {
    return values.at(static_cast<std::size_t>(protocol));
  };
  const auto bytes = static_cast<double>(size.count());
  const bool all_reduce = kind == CollectiveKind::all_reduce;
  const bool broadcast = kind == CollectiveKind::broadcast;
  const double hops = broadcast ? 1 : hops_of(kind, ranks);
  if (pattern == Pattern::ring) {
    // LL's cap is 141 GB/s on Hopper and 282 on Blackwell, which is the same share of each one's bus.
    return of({6.6, 14, 8.4}) + hops * of({0.6, 1.9, 3.4}) +
           bytes * (broadcast ? 1 : hops / ranks) / (machine.bus * of({141.0 / 360, 0.92, 1}));
  }
  if (pattern == Pattern::tree) {
    return !all_reduce
               ? not_offered
               : of({6.8, 14, 8.4}) + hops * of({0.6, 1.25, 4}) +
                     2 * bytes /
                         (machine.bus * 0.92 * of({1 / 3.8, 7.0 / 9, 1}) * tree_correction(protocol, size));
  }
  if (machine.nvls_channels == 0 || protocol != Protocol::simple || broadcast ||
      (!all_reduce && ranks > heads_of(ranks))) {
    return not_offered;
  }
  const double others = all_reduce ? 1 : (ranks - 1.0) / ranks;
  return 25 + bytes / (nvls_bandwidth(ranks, machine) * others * others);
}

/// The choice is the one that NCCL's own formula expects to be quickest, whether or not it is.
[[nodiscard]] inline Choice choose_for_collective(CollectiveKind kind, GpuId ranks, Bytes size,
                                                  const Machine& machine) {
  Choice best;
  const auto time_of = [&](const Choice& one) {
    return expected_time(kind, ranks, size, machine, one.pattern, one.protocol);
  };
  for (const Pattern pattern : {Pattern::ring, Pattern::tree, Pattern::nvls}) {
    for (const Protocol protocol : all_protocols) {
      best = std::ranges::min(best, Choice{protocol, 1, pattern}, {}, time_of);
    }
  }
  const bool nvls = best.pattern == Pattern::nvls;
  const std::array<std::uint64_t, 3> worth_a_channel = {
      4096 * std::uint64_t{best.pattern == Pattern::ring ? ranks : 1}, 5120, nvls ? 1U : 32768U};
  const Bytes traffic =
      size * (kind == CollectiveKind::all_reduce ? 2U : 1U) * (best.protocol == Protocol::ll ? 4U : 1U);
  const std::uint64_t worthwhile =
      std::min(size.count() / worth_a_channel.at(static_cast<std::size_t>(best.protocol)),
               (traffic + 32_KiB - 1_B) / 32_KiB);
  best.channels = static_cast<std::uint32_t>(
      std::clamp<std::uint64_t>(worthwhile, 1, nvls ? machine.nvls_channels : machine.channels));
  return best;
}

/// For what one rank of an All-to-All sends to another. `all` channels are a power of two.
[[nodiscard]] inline Choice choose_for_peer(GpuId ranks, Bytes size, std::uint32_t all) {
  const std::uint64_t fair = std::bit_floor(std::max(1U, all / ranks));
  auto channels =
      static_cast<std::uint32_t>(std::clamp<std::uint64_t>((size + 64_KiB - 1_B) / 64_KiB, 1, fair));
  while (size > 16_MiB * channels && 2 * channels <= all) {
    channels *= 2;
  }
  return {size <= 16_KiB * channels ? Protocol::ll : Protocol::simple, channels};
}

}  // namespace ratsim::nccl::detail
