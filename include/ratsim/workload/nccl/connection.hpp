#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/workload/nccl/protocol.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::nccl::detail {

/// One channel from one GPU to another: a queue of slots on the receiver, and a count of credits on the
/// sender.
struct Connection {
  struct Piece {
    std::uint64_t first_slot = 0;
    /// What the receiver waits for.
    std::vector<Dependency> arrival{};
    /// The receiver's work on it.
    std::optional<StepId> read{};
  };

  GpuId source = 0;
  GpuId destination = 0;
  Npa block{};
  Npa credits{};
  /// Slots are counted on, and do not wrap.
  std::uint64_t next_slot = 0;
  /// Those whose slots the sender does not know to be free, oldest first.
  std::vector<Piece> pieces{};

  /// There must be one.
  [[nodiscard]] Piece& first_unread() {
    return *std::ranges::find_if(pieces, [](const Piece& piece) { return !piece.read; });
  }
};

/// Sets connections up as they are first used, each GPU's blocks one after the other.
class Connections {
 public:
  /// All-to-Alls have other connections than rings and trees, and each communicator has its own.
  struct Family {
    std::size_t communicator = 0;
    bool ring = false;
  };

  Connections(GpuId gpus, Npa start)
      : next_(gpus, Npa{} + ratsim::detail::round_up(start - Npa{}, sender_block)) {}

  [[nodiscard]] Connection& between(Family family, GpuId source, GpuId destination, std::uint32_t channel) {
    const auto [found, added] =
        all_.try_emplace({family.communicator, family.ring, source, destination, channel});
    if (added) {
      found->second = {source, destination, take(destination, receiver_block), take(source, sender_block)};
    }
    return found->second;
  }

  /// A communicator's memory for NVLS, which has the same address on all its GPUs.
  [[nodiscard]] Npa multicast_block(std::size_t communicator, std::span<const GpuId> gpus, Bytes size) {
    const auto [found, added] = multicast_blocks_.try_emplace({communicator, gpus.front()});
    if (added) {
      found->second = next_[std::ranges::max(gpus, {}, [this](GpuId gpu) { return next_[gpu]; })];
      for (const GpuId gpu : gpus) {
        next_[gpu] = found->second + size;
      }
    }
    return found->second;
  }

 private:
  [[nodiscard]] Npa take(GpuId gpu, Bytes size) {
    const Npa start = next_[gpu];
    next_[gpu] = start + size;
    return start;
  }

  std::vector<Npa> next_;
  std::map<std::tuple<std::size_t, bool, GpuId, GpuId, std::uint32_t>, Connection> all_;
  std::map<std::pair<std::size_t, GpuId>, Npa> multicast_blocks_;
};

}  // namespace ratsim::nccl::detail
