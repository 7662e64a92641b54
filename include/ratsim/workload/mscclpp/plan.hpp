#pragma once

#include <cstdint>
#include <limits>
#include <string>
#include <vector>

#include "ratsim/core/units.hpp"
#include "ratsim/workload/thread_blocks/buffer_layout.hpp"

// An MSCCL++ execution plan of either schema, with its references resolved, before it has a size.
namespace ratsim::mscclpp {
namespace detail {

/// With a size of at most 1 TiB, no offset can then overflow.
inline constexpr std::uint32_t max_number = 1U << 20U;

using thread_blocks::Buffer;
enum class ChannelType : std::uint8_t { memory, port };

/// The k-th channel of a type to a peer pairs with the peer's k-th channel back.
struct Channel {
  ChannelType type = ChannelType::memory;
  GpuId peer = 0;
  std::uint32_t ordinal = 0;
};

struct Operand {
  GpuId gpu = 0;
  Buffer buffer = Buffer::input;
  std::uint32_t index = 0;
  std::uint32_t chunks = 0;
  bool packets = false;
  /// On a switch channel, the GPUs that it reaches. `gpu` is then the one that uses it.
  std::vector<GpuId> group{};
};

enum class Action : std::uint8_t { nop, get, move, signal, wait, flush, barrier, acquire, release };

/// What a put on a port channel goes on to do.
enum class Sequel : std::uint8_t { nothing, signal, signal_and_flush };

/// A thread block's place in a group that shares each operand.
struct Slice {
  std::uint32_t index = 0;
  std::uint32_t count = 1;
};

struct Operation {
  /// Its path in the file, for messages.
  std::string place{};
  Action action = Action::nop;
  Sequel sequel = Sequel::nothing;
  std::vector<Operand> sources{};
  std::vector<Operand> destinations{};
  /// A move has them only on port channels, one for each destination.
  std::vector<Channel> channels{};
  std::vector<std::uint32_t> semaphores{};
  Slice slice{};
  std::uint32_t barrier = 0;
  std::uint32_t barrier_blocks = 1;
};

/// A pipeline, which repeats its operations for each `unit` of `chunks`. With no unit, they run once.
struct Stage {
  std::vector<Operation> operations{};
  Bytes unit{};
  std::uint32_t chunks = 0;
};

using Block = std::vector<Stage>;

struct Gpu {
  std::uint32_t input_chunks = 0;
  std::uint32_t output_chunks = 0;
  std::uint32_t scratch_chunks = 0;
  /// The initial value of each semaphore.
  std::vector<std::uint32_t> semaphores{};
  std::vector<Block> blocks{};
};

}  // namespace detail

struct Plan {
  /// Stands for the plan in messages.
  std::string file{};
  std::string name{};
  std::string collective{};
  bool in_place = false;
  /// The `LL` protocol, whose scratch has room for flags.
  bool packets = false;
  bool double_scratch = false;
  bool reuse_scratch = false;
  Bytes alignment = 16_B;
  Bytes min_message{};
  Bytes max_message{std::numeric_limits<std::uint64_t>::max()};
  std::vector<detail::Gpu> gpus{};
};

}  // namespace ratsim::mscclpp
