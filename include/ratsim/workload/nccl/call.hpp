#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/detail/collective_phase.hpp"

namespace ratsim::nccl::detail {

/// One collective, as its ranks call it.
struct Call {
  CollectiveKind kind = CollectiveKind::all_reduce;
  std::span<const GpuId> gpus{};
  /// The larger of one rank's input and output.
  Bytes size{};
  GpuId root = 0;
  Npa input{};
  Npa output{};
  /// Each rank's input, for an All-to-All in which they differ.
  std::span<const Bytes> inputs{};
  std::size_t communicator = 0;
  /// Each rank's own in place of `output`, if they are known.
  std::span<const Npa> outputs{};

  [[nodiscard]] GpuId ranks() const { return static_cast<GpuId>(gpus.size()); }
  [[nodiscard]] Npa output_of(GpuId rank) const { return outputs.empty() ? output : outputs[rank]; }
  /// What one rank of an All-to-All sends to another.
  [[nodiscard]] Bytes between(GpuId from, GpuId to) const {
    return inputs.empty() ? share_of(size, ranks(), from) : share_of(inputs[from], ranks(), to);
  }
};

/// Part of a buffer.
struct Range {
  Bytes offset{};
  Bytes size{};

  [[nodiscard]] Range share(GpuId parts, GpuId part) const {
    return {offset + ratsim::detail::offset_of(size, parts, part), share_of(size, parts, part)};
  }
  [[nodiscard]] Range step(Bytes length, std::uint64_t number) const {
    const Bytes skipped = std::min(size, length * number);
    return {offset + skipped, std::min(length, size - skipped)};
  }
};

}  // namespace ratsim::nccl::detail
