#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim::chakra {

// Both are numbered as in the schema.
enum class NodeType : std::uint8_t {
  invalid,
  metadata,
  memory_load,
  memory_store,
  compute,
  send,
  receive,
  collective,
};
enum class CommType : std::uint8_t {
  all_reduce,
  reduce,
  all_gather,
  gather,
  scatter,
  broadcast,
  all_to_all,
  reduce_scatter,
  reduce_scatter_block,
  barrier,
};

using NodeId = std::uint64_t;

struct Node {
  NodeId id = 0;
  /// For messages only, so a long one is cut short.
  std::string name{};
  NodeType type = NodeType::invalid;
  bool on_host = false;
  /// Bit k is set if its `involved_dim` leaves out dimension k of the network.
  std::uint32_t omitted_dimensions = 0;
  /// It has `msg_chunk_cnt`, which one converter writes in place of a size.
  bool counts_chunks = false;
  /// Its `data_deps`.
  std::vector<NodeId> after{};
  Picoseconds duration{};
  std::uint64_t operations = 0;
  /// Set for a collective only.
  std::optional<CommType> comm_type{};
  /// One rank's input.
  std::optional<Bytes> size{};
  std::optional<GpuId> source{};
  std::optional<GpuId> destination{};
  std::int64_t tag = 0;
  /// Empty for all ranks, and so is "0" unless a group has that name.
  std::string group{};
  /// Its `ctrl_deps`.
  std::vector<NodeId> after_control{};
  /// The CUDA stream of a node that runs on the GPU.
  std::optional<std::int64_t> stream{};
  /// When it started in the recording, in microseconds. It only orders the nodes of a stream.
  std::uint64_t recorded_start = 0;
  /// Its buffers, if the recording has them. A receive has only an output.
  std::optional<Npa> input{};
  std::optional<Npa> output{};
  /// The rank in its group that a broadcast comes from.
  std::optional<GpuId> root{};
};

struct Communicator {
  /// Empty for all ranks.
  std::vector<GpuId> ranks{};
  /// The file that defines it.
  std::string file{};
  /// How many all ranks are, if the file says so.
  std::optional<GpuId> world_size{};
};

using Communicators = std::map<std::string, Communicator>;

struct Rank {
  std::string file{};
  /// The metadata's `schema`, which tells the producer.
  std::string schema{};
  /// In the order of the file.
  std::vector<Node> nodes{};
  /// What its metadata nodes define. Only `Trace::groups` is used to run it.
  Communicators groups{};
};

struct Trace {
  std::vector<Rank> ranks{};
  Communicators groups{};
  /// What messages call its format.
  std::string format = "Chakra";
  /// What its reader has assumed or left out.
  std::vector<std::string> notes{};
};

namespace detail {

using ratsim::detail::quote;

[[nodiscard]] inline std::string describe(const std::string& file, const Node& node) {
  return fmt::format("{}: node {}{}", file, node.id, node.name.empty() ? "" : " " + quote(node.name));
}

}  // namespace detail
}  // namespace ratsim::chakra
