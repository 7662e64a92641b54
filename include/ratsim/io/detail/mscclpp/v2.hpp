#pragma once

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/io/detail/mscclpp/vocabulary.hpp"

namespace ratsim::mscclpp::detail {

/// Reads one GPU in the schema of MSCCL++ 0.8 onward, where channels and remote buffers are listed apart.
class GpuReaderV2 {
 public:
  GpuReaderV2(const Node& node, Peers peers) : node_(node), self_(peers.self()) {
    for (const Node& group : node.optional_items("channels")) {
      if (is_switch(group.at("channel_type"))) {
        std::ranges::move(peers.switch_channels(group.at("buffer_type"), group.at("rank_groups").items()),
                          std::back_inserter(gpu_switches_));
      } else {
        const ChannelType type = channel_type_of(group.at("channel_type"));
        for (const Node& rank : group.at("connected_to").items()) {
          gpu_channels_[type].push_back(peers.connect(type, rank));
        }
      }
    }
    for (const Node& buffer : node.optional_items("remote_buffers")) {
      gpu_buffers_.push_back({.gpu = peers.peer(buffer.at("rank")), .buffer = buffer_of(buffer.at("type"))});
    }
  }

  [[nodiscard]] Gpu read() && {
    gpu_ = {.input_chunks = node_.at("input_chunks").number(),
            .output_chunks = node_.at("output_chunks").number(),
            .scratch_chunks = node_.at("scratch_chunks").number()};
    for (const Node& semaphore : node_.optional_items("semaphores")) {
      gpu_.semaphores.push_back(semaphore.at("init_value").number());
    }
    for (const Node& block : node_.at("threadblocks").items()) {
      enter(block);
      Block& stages = gpu_.blocks.emplace_back();
      for (const Node& op : block.at("ops").items()) {
        stages.push_back(is_pipeline(op) ? read_pipeline(op) : Stage{.operations = {read_operation(op)}});
      }
    }
    return std::move(gpu_);
  }

 private:
  [[nodiscard]] static bool is_pipeline(const Node& op) { return op.at("name").text() == "pipeline"; }

  void enter(const Node& block) {
    block_channels_.clear();
    block_buffers_.clear();
    block_switches_.clear();
    for (const Node& group : block.optional_items("channels")) {
      for (const Node& id : group.at("channel_ids").items()) {
        if (is_switch(group.at("channel_type"))) {
          block_switches_.push_back(id.pick(gpu_switches_, "the GPU's switch channels"));
        } else {
          const ChannelType type = channel_type_of(group.at("channel_type"));
          block_channels_[type].push_back(id.pick(gpu_channels_[type], "the GPU's channels of this type"));
        }
      }
    }
    for (const Node& group : block.optional_items("remote_buffer_refs")) {
      if (!is_switch(group.at("access_channel_type"))) {
        const ChannelType type = channel_type_of(group.at("access_channel_type"));
        for (const Node& id : group.at("remote_buffer_ids").items()) {
          block_buffers_[type].push_back(id.pick(gpu_buffers_, "the GPU's remote buffers"));
        }
      }
    }
  }

  [[nodiscard]] Stage read_pipeline(const Node& pipeline) {
    const Node context = pipeline.at("iter_context");
    Stage stage{.unit = context.at("unit_size").bytes(1_B, 1024_GiB),
                .chunks = context.at("num_chunks").number()};
    for (const Node& op : pipeline.at("ops").items()) {
      if (is_pipeline(op)) {
        op.refuse("a pipeline within a pipeline is not modelled");
      }
      stage.operations.push_back(read_operation(op));
    }
    return stage;
  }

  [[nodiscard]] std::vector<Channel> channels(const Node& op) {
    const std::vector<Channel>& known = block_channels_[channel_type_of(op.at("channel_type"))];
    std::vector<Channel> found;
    for (const Node& id : op.at("channel_ids").items()) {
      found.push_back(id.pick(known, "the block's channels of this type"));
    }
    return found;
  }

  [[nodiscard]] std::vector<Operand> operands(const Node& op, const char* key) {
    std::vector<Operand> found;
    for (const Node& entry : op.at(key).items()) {
      Operand& operand = found.emplace_back(Operand{.gpu = self_});
      if (const std::optional<Node> channel = entry.find("switch_channel_id")) {
        operand = channel->pick(block_switches_, "the block's switch channels");
      } else if (const std::optional<Node> id = entry.find("buffer_id")) {
        operand = id->pick(block_buffers_[channel_type_of(op.at("channel_type"))],
                           "the block's remote buffers for this channel type");
      } else {
        operand.buffer = buffer_of(entry.at("type"));
      }
      operand.index = entry.at("index").number();
      operand.chunks = entry.at("size").number();
    }
    return found;
  }

  void read_data(const Node& op, const Form& form, Operation& operation) {
    operation.sources = operands(op, "src_buff");
    operation.destinations = operands(op, "dst_buff");
    if (const std::optional<Node> group = op.find("tbg_info")) {
      operation.slice.count = group->at("tbg_size").number(1);
      operation.slice.index = group->at("tb_id").index(operation.slice.count, "blocks in the group");
    }
    const std::optional<Node> type = op.find("channel_type");
    const bool port =
        type && type->text() != "none" && !is_switch(*type) && channel_type_of(*type) == ChannelType::port;
    if (port && form.only_puts()) {
      operation.channels = channels(op);
    }
    check_operands(op, self_, form, port, operation);
  }

  [[nodiscard]] Operation read_operation(const Node& op) {
    const Form& form = form_of(op, Schema::v2);
    Operation operation{.place = op.place(), .action = form.action, .sequel = form.sequel};
    if (form.moves_data()) {
      read_data(op, form, operation);
    } else if (form.action == Action::barrier) {
      operation.barrier = op.at("barrier_id").number();
      operation.barrier_blocks = op.at("num_threadblocks").number(1);
    } else if (form.action == Action::acquire || form.action == Action::release) {
      for (const Node& id : op.at("semaphore_ids").items()) {
        operation.semaphores.push_back(id.index(gpu_.semaphores.size(), "the GPU's semaphores"));
      }
    } else if (form.action != Action::nop) {
      operation.channels = channels(op);
    }
    return operation;
  }

  Node node_;
  GpuId self_;
  Gpu gpu_;
  std::map<ChannelType, std::vector<Channel>> gpu_channels_;
  std::map<ChannelType, std::vector<Channel>> block_channels_;
  std::vector<Operand> gpu_buffers_;
  std::vector<Operand> gpu_switches_;
  std::vector<Operand> block_switches_;
  std::map<ChannelType, std::vector<Operand>> block_buffers_;
};

}  // namespace ratsim::mscclpp::detail
