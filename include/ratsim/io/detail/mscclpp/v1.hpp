#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/io/detail/mscclpp/vocabulary.hpp"

namespace ratsim::mscclpp::detail {

/// Reads one GPU in the schema of MSCCL++ 0.5 to 0.7, where a channel joins a local buffer to a remote one.
class GpuReaderV1 {
 public:
  GpuReaderV1(const Node& node, Peers peers) : node_(node), self_(peers.self()) {
    for (const Node& group : node.optional_items("channels")) {
      if (is_switch(group.at("type"))) {
        std::ranges::move(peers.switch_channels(group.at("buff"), group.at("rankGroups").items()),
                          std::back_inserter(gpu_switches_[buffer_of(group.at("buff"))]));
      } else {
        const ChannelType type = channel_type_of(group.at("type"));
        const Route route{type, buffer_of(group.at("srcbuff")), buffer_of(group.at("dstbuff"))};
        for (const Node& rank : group.at("connectedTo").items()) {
          gpu_channels_[route].push_back(peers.connect(type, rank));
        }
      }
    }
  }

  [[nodiscard]] Gpu read() && {
    Gpu gpu{.input_chunks = node_.at("inputChunks").number(),
            .output_chunks = node_.at("outputChunks").number(),
            .scratch_chunks = node_.at("scratchChunks").number()};
    for (const Node& block : node_.at("threadblocks").items()) {
      enter(block);
      Stage stage;
      for (const Node& op : block.at("ops").items()) {
        stage.operations.push_back(read_operation(op));
      }
      gpu.blocks.emplace_back().push_back(std::move(stage));
    }
    return gpu;
  }

 private:
  /// The type, the local buffer and the remote one.
  using Route = std::tuple<ChannelType, Buffer, Buffer>;

  struct Keys {
    const char* buffer;
    const char* offset;
    const char* locals;
    const char* route;
    const char* channels;
  };
  static constexpr Keys incoming{"srcbuff", "srcoff", "srcs", "i_buff", "i_cids"};
  static constexpr Keys outgoing{"dstbuff", "dstoff", "dsts", "o_buff", "o_cids"};

  [[nodiscard]] static Route route_of(const Node& type, const Node& buffers) {
    return {channel_type_of(type), buffer_of(buffers.at("src")), buffer_of(buffers.at("dst"))};
  }

  void enter(const Node& block) {
    block_channels_.clear();
    block_switches_.clear();
    for (const Node& group : block.optional_items("channels")) {
      if (is_switch(group.at("ctype"))) {
        const Buffer buffer = buffer_of(group.at("src"));
        for (const Node& id : group.at("cids").items()) {
          block_switches_[buffer].push_back(id.pick(gpu_switches_[buffer], "the GPU's switch channels"));
        }
      } else {
        const Route route = route_of(group.at("ctype"), group);
        for (const Node& id : group.at("cids").items()) {
          block_channels_[route].push_back(id.pick(gpu_channels_[route], "the GPU's channels of this kind"));
        }
      }
    }
  }

  [[nodiscard]] std::vector<Channel> channels(const Node& op, const Keys& side) {
    std::vector<Channel> found;
    for (const Node& entry : op.at(side.channels).items()) {
      found.push_back(entry.at("id").pick(block_channels_[route_of(op.at("ctype"), op.at(side.route))],
                                          "the block's channels of this kind"));
    }
    return found;
  }

  /// In the order that the later schema lists them.
  [[nodiscard]] std::vector<Operand> operands(const Node& op, const Keys& side) {
    const std::uint32_t chunks = op.at("cnt").number();
    std::vector<Operand> found;
    if (const std::optional<Node> offset = op.find(side.offset)) {
      found.push_back({self_, buffer_of(op.at(side.buffer)), offset->number(), chunks});
    }
    for (const Node& entry : op.optional_items(side.locals)) {
      found.push_back({self_, buffer_of(entry.at("buff")), entry.at("off").number(), chunks});
    }
    if (const std::vector<Node> entries = op.optional_items(side.channels); !entries.empty()) {
      auto entry = entries.begin();
      for (const Channel& channel : channels(op, side)) {
        found.push_back(
            {channel.peer, buffer_of(op.at(side.route).at("dst")), (entry++)->at("off").number(), chunks});
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<Operand> switch_operands(const Node& op, const Keys& side) {
    std::vector<Operand> found;
    for (const Node& entry : op.at(side.channels).items()) {
      Operand& operand = found.emplace_back(
          entry.at("id").pick(block_switches_[buffer_of(op.at(side.buffer))], "the block's switch channels"));
      operand.index = op.at(side.offset).number();
      operand.chunks = op.at("cnt").number();
    }
    return found;
  }

  [[nodiscard]] Operation read_operation(const Node& op) {
    const Form& form = form_of(op, Schema::v1);
    Operation operation{.place = op.place(), .action = form.action, .sequel = form.sequel};
    if (form.sources[0] == Role::group) {
      operation.sources = switch_operands(op, incoming);
      operation.destinations = switch_operands(op, outgoing);
      check_operands(op, self_, form, false, operation);
    } else if (form.moves_data()) {
      operation.sources = operands(op, incoming);
      operation.destinations = operands(op, outgoing);
      const bool remote = op.find(incoming.route) || op.find(outgoing.route);
      const bool port = remote && channel_type_of(op.at("ctype")) == ChannelType::port;
      if (port && form.only_puts()) {
        operation.channels = channels(op, outgoing);
      }
      check_operands(op, self_, form, port, operation);
    } else if (form.action == Action::barrier) {
      operation.barrier = op.at("barrier_id").number();
      operation.barrier_blocks = op.at("nthread_blocks").number(1);
    } else if (form.action != Action::nop) {
      operation.channels = channels(op, form.action == Action::wait ? incoming : outgoing);
    }
    return operation;
  }

  Node node_;
  GpuId self_;
  std::map<Route, std::vector<Channel>> gpu_channels_;
  std::map<Route, std::vector<Channel>> block_channels_;
  std::map<Buffer, std::vector<Operand>> gpu_switches_;
  std::map<Buffer, std::vector<Operand>> block_switches_;
};

}  // namespace ratsim::mscclpp::detail
