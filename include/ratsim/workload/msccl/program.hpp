#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/units.hpp"
#include "ratsim/workload/thread_blocks/buffer_layout.hpp"

// An MSCCL schedule as plain data, before it has a size.
namespace ratsim::msccl {

using thread_blocks::Buffer;

enum class Protocol : std::uint8_t { simple, ll, ll128 };

/// Which of a rank's two buffers holds only its own share. This is all that the kind of collective decides.
enum class Share : std::uint8_t { neither, input, output };

/// The names are the format's: send, receive, copy, reduce, and their fusions.
enum class StepType : std::uint8_t { s, r, rcs, rrc, rrs, rrcs, cpy, re, nop };

struct Chunk {
  Buffer buffer = Buffer::input;
  /// -1 if the step does not use it.
  std::int64_t offset = -1;
};

struct StepRef {
  std::uint32_t block = 0;
  std::uint32_t step = 0;
};

struct Step {
  StepType type = StepType::nop;
  Chunk source{};
  Chunk destination{};
  std::uint32_t count = 1;
  /// A step on the same GPU.
  std::optional<StepRef> after{};
  bool announces = true;
};

struct Block {
  std::optional<GpuId> send{};
  std::optional<GpuId> receive{};
  std::uint32_t channel = 0;
  std::vector<Step> steps{};
};

struct Gpu {
  /// Zero if no step names the buffer.
  std::uint32_t input_chunks = 0;
  std::uint32_t output_chunks = 0;
  std::uint32_t scratch_chunks = 0;
  /// Chunks that are copied from input to output outside any block.
  std::uint32_t copies = 0;
  std::vector<Block> blocks{};
};

struct Program {
  std::string name{};
  Protocol protocol = Protocol::simple;
  Share share = Share::neither;
  /// In the larger of a rank's input and output.
  std::uint32_t chunks = 1;
  bool in_place = false;
  bool out_of_place = true;
  std::vector<Gpu> gpus{};
};

}  // namespace ratsim::msccl
