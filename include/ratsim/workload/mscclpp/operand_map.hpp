#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>

#include "ratsim/core/parse.hpp"
#include "ratsim/workload/mscclpp/plan.hpp"

namespace ratsim::mscclpp::detail {

struct Extent {
  Npa npa{};
  Bytes bytes{};
};

/// One round of a pipeline. With no unit, it is the whole of each operand.
struct Round {
  std::uint64_t index = 0;
  Bytes unit{};
};

/// Finds the addresses of operands in one GPU's buffers, as the MSCCL++ executor does.
class OperandMap {
 public:
  OperandMap(const Plan& plan, GpuId rank, const thread_blocks::Sizing& sizing)
      : rank_(rank),
        chunk_(sizing.chunk),
        alignment_(plan.alignment),

        layout_(buffer_sizes(plan), sizing) {
    if (const auto& scratch = layout_.region(Buffer::scratch); plan.reuse_scratch && scratch.chunks != 0) {
      reuse_stride_ = ratsim::detail::round_up(scratch.bytes, alignment_ * scratch.chunks) / scratch.chunks;
    }
  }

  /// A plan gives its channels' semaphores no address, so they follow scratch.
  [[nodiscard]] Npa semaphores() const { return layout_.first_free_page(); }

  /// The bytes of an operand that one block handles in one round.
  [[nodiscard]] Extent locate(const Operand& operand, const Slice& slice, const Round& round) const {
    const auto& within = layout_.region(operand.buffer);
    if (std::uint64_t{operand.index} + operand.chunks > within.chunks) {
      throw InputError(fmt::format("{} chunk(s) from index {} do not fit GPU {}'s {} buffer, which has {}",
                                   operand.chunks, operand.index, rank_, within.name, within.chunks));
    }
    const bool reused = operand.buffer == Buffer::scratch && reuse_stride_ != 0_B;
    const Bytes whole = chunk_ * operand.chunks;
    const Bytes skipped = slice_start(whole, slice.index, slice.count);
    Bytes bytes = slice_start(whole, slice.index + 1, slice.count) - skipped;
    Bytes offset = (reused ? std::min(chunk_, reuse_stride_) : chunk_) * operand.index + skipped;
    if (round.unit != 0_B) {
      const Bytes done = std::min(bytes, round.unit * round.index);
      bytes = std::min(bytes - done, round.unit);
      offset += reused ? done % reuse_stride_ : done;
    }
    if (operand.packets) {
      offset += offset;
      bytes += bytes;
    }
    if (bytes != 0_B && offset + bytes > within.bytes) {
      throw InputError(fmt::format("{} at offset {} do not fit GPU {}'s {} buffer of {}", to_string(bytes),
                                   to_string(offset), rank_, within.name, to_string(within.bytes)));
    }
    return {within.start + offset, bytes};
  }

 private:
  static constexpr Bytes reused_scratch = 64_MiB;

  /// In place, a buffer that is one rank's share of the other lies at this rank's part of it.
  [[nodiscard]] thread_blocks::BufferSizes buffer_sizes(const Plan& plan) const {
    const Gpu& gpu = plan.gpus[rank_];
    const unsigned halves = plan.double_scratch ? 2 : 1;
    const Bytes own_scratch = chunk_ * gpu.scratch_chunks * (plan.packets ? 2 : 1);
    const auto offset = [&](std::uint64_t share, std::uint64_t whole) {
      return share * plan.gpus.size() == whole ? share * rank_ : 0;
    };
    return {.input_chunks = gpu.input_chunks,
            .output_chunks = gpu.output_chunks,
            .scratch_chunks = gpu.scratch_chunks,
            .scratch_bytes =
                plan.reuse_scratch && gpu.scratch_chunks != 0 ? reused_scratch / halves : own_scratch,
            .scratch_copies = halves,
            .input_offset = offset(gpu.input_chunks, gpu.output_chunks),
            .output_offset = offset(gpu.output_chunks, gpu.input_chunks)};
  }

  /// Slices are whole units of the alignment, and the first ones take the remainder.
  [[nodiscard]] Bytes slice_start(Bytes whole, std::uint64_t index, std::uint64_t count) const {
    const std::uint64_t units = whole / alignment_;
    return alignment_ * (index * (units / count) + std::min(index, units % count));
  }

  GpuId rank_;
  Bytes chunk_;
  Bytes alignment_;
  /// Zero unless scratch is reused.
  Bytes reuse_stride_;
  thread_blocks::BufferLayout layout_;
};

}  // namespace ratsim::mscclpp::detail
