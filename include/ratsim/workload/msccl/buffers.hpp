#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "ratsim/workload/msccl/program.hpp"

// The sizes of the buffers that the MSCCL runtime gives a program.
namespace ratsim::msccl::detail {

using ratsim::detail::round_up;

/// A file gives no size for a buffer that no step names, so that size comes from the kind of collective.
[[nodiscard]] inline thread_blocks::BufferSizes buffer_sizes(const Program& program, GpuId rank,
                                                             Bytes chunk) {
  const Gpu& gpu = program.gpus[rank];
  const std::uint64_t share = program.chunks / program.gpus.size();
  const auto chunks_of = [&](std::uint32_t declared, Share kind) -> std::uint64_t {
    const std::uint64_t implied = program.share == kind ? share : program.chunks;
    return declared != 0 ? declared : implied;
  };
  return {.input_chunks = chunks_of(gpu.input_chunks, Share::input),
          .output_chunks = chunks_of(gpu.output_chunks, Share::output),
          .scratch_chunks = gpu.scratch_chunks,
          .scratch_bytes = chunk * gpu.scratch_chunks,
          .input_offset = program.share == Share::input ? share * rank : 0,
          .output_offset = program.share == Share::output ? share * rank : 0};
}

/// A connection's circular buffer on its receiver, with the runtime's default sizes.
struct StagingBuffer {
  std::size_t slots;
  Bytes slot;
  /// Each `line` bytes on the wire carry `line_payload` bytes of data.
  Bytes line;
  Bytes line_payload;

  [[nodiscard]] Bytes payload() const { return line_payload * (slot / line); }
  [[nodiscard]] Bytes on_wire(Bytes data) const {
    return line * (round_up(data, line_payload) / line_payload);
  }

  [[nodiscard]] static StagingBuffer of(Protocol protocol) {
    // Simple has eight slots too, but every operation takes four of them.
    constexpr std::array<StagingBuffer, 3> all = {
        {{2, 2_MiB, 1_B, 1_B}, {8, 64_KiB, 16_B, 8_B}, {8, 614400_B, 128_B, 120_B}}};
    return all.at(static_cast<std::size_t>(protocol));
  }
};

}  // namespace ratsim::msccl::detail
