#pragma once

#include <array>
#include <cstdint>
#include <string_view>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {

/// The GPUs that take part in a collective, in order of rank.
using Group = std::vector<GpuId>;

/// Row s, column d: what rank s sends to rank d.
using TrafficMatrix = std::vector<std::vector<Bytes>>;

enum class CollectiveKind : std::uint8_t { all_to_all, all_reduce, all_gather, reduce_scatter, broadcast };

/// `hierarchical` runs an all-pairs phase for each tier of the fabric that the group spans.
/// `nccl` follows that library's kernels; see docs/nccl.md.
/// `in_switch` is `hierarchical` with multicast and reduction in the switch, for the GPUs under one.
enum class Algorithm : std::uint8_t { all_pairs, ring, hierarchical, nccl, in_switch };

namespace detail {

inline constexpr std::array<std::string_view, 5> algorithm_names = {"all_pairs", "ring", "hierarchical",
                                                                    "nccl", "in_switch"};

}  // namespace detail

/// Where NCCL's data lands: in its own slots, in registered buffers of the user, or in symmetric windows.
enum class NcclBuffers : std::uint8_t { staged, registered, symmetric };

/// docs/workloads.md gives each one's steps and addresses.
struct Collective {
  CollectiveKind kind = CollectiveKind::all_reduce;
  GpuId gpus = 16;
  /// The larger of one GPU's input and output.
  Bytes size = 1_MiB;
  Algorithm algorithm = Algorithm::all_pairs;
  /// Each runs the collective on its own, side by side. With none, the whole pod is one group.
  std::vector<Group> groups{};
  /// The rank in its group that a broadcast comes from.
  GpuId root = 0;
  /// Where the output starts. Scratch memory follows on the next page boundary.
  Npa npa{};
  TenantId tenant = 0;
  NcclBuffers nccl_buffers = NcclBuffers::staged;
};

/// One level of a fabric, as a collective sees it: a pod, say, or the network between pods.
struct Tier {
  /// GPU g is in this tier's unit g / `gpus`, which is made of whole units of the tier below.
  GpuId gpus = 0;
  /// Only neighbouring units of the tier below are linked, so a collective goes round them.
  bool ring = false;
};

}  // namespace ratsim
