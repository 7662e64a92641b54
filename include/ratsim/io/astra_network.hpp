#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/workload.hpp"

// ASTRA-sim's analytical network, and how it maps to a Clos fabric. docs/fabrics.md has the table.
namespace ratsim::astra {

enum class Topology : std::uint8_t { switched, ring, fully_connected };

struct Dimension {
  GpuId npus = 2;
  /// Of one link, each way.
  BitsPerSecond bandwidth{};
  /// Of one link; a way through a switch has two.
  Picoseconds latency{};
  Topology topology = Topology::switched;
};

struct Network {
  std::vector<Dimension> dimensions{};

  [[nodiscard]] GpuId gpus() const {
    GpuId total = 1;
    for (const Dimension& dimension : dimensions) {
      total *= dimension.npus;
    }
    return total;
  }
};

namespace detail {

using namespace ratsim::detail;

/// In the order of `Topology`.
inline constexpr std::array<std::string_view, 3> topology_names = {"Switch", "Ring", "FullyConnected"};

RATSIM_INLINE void check_dimensions(std::size_t count);

}  // namespace detail

/// `config` with this fabric, and with the credits that suit it. The first dimension is the scale-up pod,
/// the second is the scale-out network, and the third joins sites.
[[nodiscard]] RATSIM_INLINE Config apply_network(const Network& network, Config config = {});

/// For `chakra::Options::dimensions`.
[[nodiscard]] RATSIM_INLINE std::vector<Tier> tiers_of(const Network& network);

/// Throws InputError if the mapped fabric would carry this traffic faster than the network can.
RATSIM_INLINE void check_route(const Network& network, GpuId source, GpuId destination);

/// The same for each transfer, and if the workload does not fit the network.
RATSIM_INLINE void check_workload(const Network& network, const Workload& workload);

}  // namespace ratsim::astra

namespace ratsim {

/// An ASTRA-sim network file.
struct NetworkFile {
  std::string name;
  astra::Network content;
};

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/io/astra_network-inl.hpp"
#endif
