#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/workload/collective.hpp"

namespace ratsim::chakra {

struct Options {
  /// Runs a one-rank trace on this many GPUs.
  std::optional<GpuId> mirror{};
  /// Of each phase of a collective. `hierarchical` is a ring on a tier that is one, and all-pairs elsewhere.
  /// An All-to-All is always all-pairs.
  Algorithm algorithm = Algorithm::hierarchical;
  /// Each operation gets new pages. Otherwise a group has one buffer, and a sender one slot at a receiver.
  bool fresh_buffers = false;
  /// Assumed. It times the compute nodes that have `num_ops` and no duration.
  std::uint64_t operations_per_second = 1'000'000'000'000'000;
  TenantId tenant = 0;
  /// What one unit of `comm_size` is, for a producer that counts elements.
  std::optional<Bytes> element_size{};
  /// The dimensions of the network that the trace was made for, which it must fill. By default they are
  /// the tiers of the settings.
  std::vector<Tier> dimensions{};
  NcclBuffers nccl_buffers = NcclBuffers::staged;
};

}  // namespace ratsim::chakra
