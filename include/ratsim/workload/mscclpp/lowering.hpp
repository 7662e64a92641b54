#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "ratsim/workload/imported.hpp"
#include "ratsim/workload/mscclpp/check.hpp"
#include "ratsim/workload/mscclpp/graph_builder.hpp"
#include "ratsim/workload/thread_blocks/scheduler.hpp"

namespace ratsim::mscclpp::detail {

/// A block's place in its stages, and how far it has got with the waits of that operation.
struct BlockState : thread_blocks::ThreadBlock {
  const Block* stages = nullptr;
  std::size_t stage = 0;
  std::uint64_t round = 0;
  std::size_t position = 0;
  /// How many of the waits are over, and how many bytes of packets have arrived for the next one.
  std::size_t satisfied = 0;
  Bytes covered{};
  bool at_barrier = false;

  [[nodiscard]] const Operation& operation() const { return (*stages)[stage].operations[position]; }
};

/// Interprets a plan's operations for the block scheduler, and records what they do as a transfer graph.
class Lowering {
 public:
  Lowering(const Plan& plan, const thread_blocks::Sizing& sizing)
      : chunk_(sizing.chunk), graph_(plan, sizing), blocks_(plan.gpus.size()) {
    for (GpuId gpu = 0; gpu < plan.gpus.size(); ++gpu) {
      semaphores_.emplace_back(plan.gpus[gpu].semaphores.begin(), plan.gpus[gpu].semaphores.end());
      for (const Block& block : plan.gpus[gpu].blocks) {
        blocks_[gpu].push_back({{gpu, static_cast<std::uint32_t>(blocks_[gpu].size())}, &block});
        seek_operation(blocks_[gpu].back());
      }
    }
  }

  [[nodiscard]] Imported run() && {
    thread_blocks::schedule(blocks_, *this, thread_blocks::Quantum::one_operation);
    Imported imported{.workload = std::move(graph_).finish()};
    if (race_) {
      imported.notes.push_back(fmt::format(
          "{} shares a semaphore or channel with another block; they are taken to go in turn", *race_));
    }
    return imported;
  }

  [[nodiscard]] bool try_operation(BlockState& block) {
    if (!ratsim::blaming(block.operation().place, [&] { return execute(block); })) {
      return false;
    }
    ++block.position;
    block.satisfied = 0;
    seek_operation(block);
    return true;
  }

  [[nodiscard]] static std::string describe_deadlock(const std::vector<BlockState*>& stuck) {
    // A block at a barrier is usually the victim of one that never gets there.
    const auto cause = std::ranges::find_if(stuck, [](const BlockState* one) { return !one->at_barrier; });
    const BlockState& block = cause == stuck.end() ? *stuck.front() : **cause;
    return fmt::format("{}: deadlock: it waits for {}, and no block can go on", block.operation().place,
                       describe_wait(block.operation(), block.satisfied));
  }

 private:
  /// What an operation lacks once the first `satisfied` of its waits are over.
  [[nodiscard]] static std::string describe_wait(const Operation& operation, std::size_t satisfied) {
    switch (operation.action) {
      case Action::wait:
        return fmt::format("a signal from GPU {}", operation.channels.at(satisfied).peer);
      case Action::acquire:
        return fmt::format("semaphore {}", operation.semaphores.at(satisfied));
      case Action::barrier:
        return fmt::format("{} blocks to meet at barrier {}", operation.barrier_blocks, operation.barrier);
      default:
        return fmt::format("packets at scratch index {}", operation.sources.at(satisfied).index);
    }
  }

  /// Moves a block past the ends of rounds and stages, to its next operation or to its end.
  void seek_operation(BlockState& block) const {
    for (; block.stage < block.stages->size(); ++block.stage, block.round = 0) {
      const Stage& stage = (*block.stages)[block.stage];
      if (block.position == stage.operations.size()) {
        block.position = 0;
        ++block.round;
      }
      if (block.round < rounds_of(stage, chunk_)) {
        return;
      }
    }
    block.finished = true;
  }

  /// False if the block must wait for another.
  [[nodiscard]] bool execute(BlockState& block) {
    graph_.charge(1);
    const Operation& operation = block.operation();
    switch (operation.action) {
      case Action::nop:
        break;
      case Action::get:
      case Action::move:
        return move(block);
      case Action::wait:
      case Action::acquire:
        return acquire(block);
      case Action::barrier:
        return arrive_at_barrier(block);
      case Action::signal:
        for (const Channel& channel : operation.channels) {
          graph_.signal(block.gpu, channel, block.dependencies());
        }
        break;
      case Action::flush:
        flush(block, block.dependencies());
        break;
      case Action::release:
        for (const std::uint32_t semaphore : operation.semaphores) {
          semaphores_[block.gpu].at(semaphore).release(block.after_last());
        }
        break;
    }
    return true;
  }

  [[nodiscard]] bool acquire(BlockState& block) {
    const Operation& operation = block.operation();
    const bool local = operation.action == Action::acquire;
    const std::size_t count = local ? operation.semaphores.size() : operation.channels.size();
    for (std::size_t& next = block.satisfied; next < count; ++next) {
      auto& semaphore = local ? semaphores_[block.gpu].at(operation.semaphores[next])
                              : graph_.signals(block.gpu, operation.channels[next]);
      if (!semaphore.try_acquire(block.waits)) {
        return false;
      }
      if (!race_ && first_acquirer_.try_emplace(&semaphore, &block).first->second != &block) {
        race_ = operation.place;
      }
    }
    block.last = graph_.wait_step(block.gpu, block.dependencies());
    return true;
  }

  [[nodiscard]] bool arrive_at_barrier(BlockState& block) {
    if (block.satisfied == 0) {
      block.satisfied = 1;
      block.at_barrier = true;
      const Operation& barrier = block.operation();
      std::vector<BlockState*>& arrived = barriers_[{block.gpu, barrier.barrier}];
      arrived.push_back(&block);
      if (const Operation& first = arrived.front()->operation();
          first.barrier_blocks != barrier.barrier_blocks) {
        throw InputError(fmt::format("barrier {} is for {} block(s) here, but for {} at {}", barrier.barrier,
                                     barrier.barrier_blocks, first.barrier_blocks, first.place));
      }
      if (arrived.size() == barrier.barrier_blocks) {
        open_barrier(std::exchange(arrived, {}));
      }
    }
    return !block.at_barrier;
  }

  void open_barrier(const std::vector<BlockState*>& arrived) {
    Waits waits;
    for (const BlockState* block : arrived) {
      if (block->last) {
        waits.push_back(*block->after_last());
      }
    }
    const StepId met = graph_.wait_step(arrived.front()->gpu, waits);
    for (BlockState* block : arrived) {
      block->last = met;
      block->at_barrier = false;
    }
  }

  void flush(BlockState& block, Waits waits) {
    for (const Channel& channel : block.operation().channels) {
      graph_.drain(block.gpu, channel, waits);
    }
    block.last = graph_.wait_step(block.gpu, waits);
  }

  [[nodiscard]] Extent locate(const BlockState& block, const Operand& operand) const {
    const Operation& operation = block.operation();
    const Round round{block.round, (*block.stages)[block.stage].unit};
    return graph_.locate(operand, operation.slice, uses_packets(operation) ? Round{} : round);
  }

  [[nodiscard]] bool await_packets(BlockState& block) const {
    const std::vector<Operand>& sources = block.operation().sources;
    for (; block.satisfied < sources.size(); ++block.satisfied) {
      const Extent extent = locate(block, sources[block.satisfied]);
      if (sources[block.satisfied].packets) {
        block.covered = graph_.packets(block.gpu).read(extent, block.covered, block.waits);
        if (block.covered < extent.bytes) {
          return false;
        }
        block.covered = 0_B;
      }
    }
    return true;
  }

  /// Packets are awaited or remote sources read, then local results are made, then remote ones written.
  [[nodiscard]] bool move(BlockState& block) {
    if (!await_packets(block)) {
      return false;
    }
    const Operation& operation = block.operation();
    Waits waits = block.dependencies();
    const auto follow = [&](StepId step) {
      block.last = step;
      waits = {GraphBuilder::right_after(step)};
    };
    if (const std::vector<StepId> loads = access_remote(block, Op::load, waits); !loads.empty()) {
      follow(graph_.join(block.gpu, loads));
    }
    for (const Operand& result : operation.destinations) {
      if (const Extent extent = locate(block, result);
          result.gpu == block.gpu && result.group.empty() && operation.action != Action::get) {
        follow(graph_.access(block.gpu, Op::store, result, extent, waits));
      }
    }
    // A block that forwards packets is held until they come, even if it then leaves them to a port.
    if (!operation.sources.empty() && operation.sources.front().packets &&
        operation.destinations.at(0).gpu != block.gpu) {
      follow(graph_.wait_step(block.gpu, waits));
    }
    const std::vector<StepId> stores = access_remote(block, Op::store, waits);
    if (!operation.channels.empty()) {
      post(block, stores);
    } else if (!stores.empty()) {
      block.last = graph_.join(block.gpu, stores);
    }
    return true;
  }

  [[nodiscard]] std::vector<StepId> access_remote(const BlockState& block, Op op, const Waits& waits) {
    std::vector<StepId> steps;
    for (const Operand& operand :
         op == Op::load ? block.operation().sources : block.operation().destinations) {
      if (operand.gpu != block.gpu || !operand.group.empty()) {
        steps.push_back(graph_.access(block.gpu, op, operand, locate(block, operand), waits));
      }
    }
    return steps;
  }

  void post(BlockState& block, const std::vector<StepId>& stores) {
    const Operation& put = block.operation();
    for (std::size_t store = 0; store < stores.size(); ++store) {
      graph_.post(block.gpu, put.channels.at(store), stores[store]);
      if (put.sequel != Sequel::nothing) {
        graph_.signal(block.gpu, put.channels[store], {});
      }
    }
    if (put.sequel == Sequel::signal_and_flush) {
      flush(block, {});
    }
  }

  Bytes chunk_;
  GraphBuilder graph_;
  std::vector<std::vector<BlockState>> blocks_;
  std::vector<std::vector<thread_blocks::Semaphore>> semaphores_;
  std::map<std::pair<GpuId, std::uint32_t>, std::vector<BlockState*>> barriers_;
  std::map<const thread_blocks::Semaphore*, const BlockState*> first_acquirer_;
  /// The first operation to acquire a semaphore that another block has acquired. On a GPU they would race.
  std::optional<std::string> race_;
};

}  // namespace ratsim::mscclpp::detail
