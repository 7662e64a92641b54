#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <limits>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/workload/msccl/buffers.hpp"
#include "ratsim/workload/msccl/check.hpp"
#include "ratsim/workload/thread_blocks/scheduler.hpp"

namespace ratsim::msccl::detail {

/// The messages of one connection. Without staging, a sender never runs out of slots.
struct Fifo : Connection {
  Npa start{};
  std::size_t sent = 0;
  thread_blocks::Semaphore messages{0};
  thread_blocks::Semaphore free_slots{std::numeric_limits<std::uint64_t>::max()};
};

/// If a chunk does not fit a staging slot, a block makes a pass over all its steps for each slice of it.
struct BlockState : thread_blocks::ThreadBlock {
  const Block* code = nullptr;
  Fifo* incoming = nullptr;
  Fifo* outgoing = nullptr;
  /// For each step that it has finished, over all passes, the last node of the graph that the step became.
  std::vector<StepId> ends{};
  std::uint64_t chunks_done = 0;

  [[nodiscard]] std::size_t pass() const { return ends.size() / code->steps.size(); }
  [[nodiscard]] StepLocation location() const {
    return {gpu, index, static_cast<std::uint32_t>(ends.size() % code->steps.size())};
  }
  [[nodiscard]] const Step& step() const { return code->steps[location().step]; }
};

/// Interprets a program's steps for the block scheduler, and records what they do as a transfer graph.
class Lowering {
 public:
  /// `staging` is empty for logical placement.
  Lowering(const Program& program, const thread_blocks::Sizing& sizing, std::optional<StagingBuffer> staging)
      : program_(&program),
        sizing_(sizing),
        staging_(staging),
        slice_(staging ? std::min(sizing_.chunk, staging->payload()) : sizing_.chunk),
        passes_(round_up(sizing_.chunk, slice_) / slice_),
        workload_(static_cast<GpuId>(program.gpus.size())),
        blocks_(program.gpus.size()) {
    for (GpuId gpu = 0; gpu < workload_.gpus(); ++gpu) {
      layouts_.emplace_back(buffer_sizes(program, gpu, sizing_.chunk), sizing);
      for (const Block& block : program.gpus[gpu].blocks) {
        blocks_[gpu].push_back({{gpu, static_cast<std::uint32_t>(blocks_[gpu].size())}, &block});
        blocks_[gpu].back().finished = block.steps.empty();
      }
    }
    for (auto& [key, connection] : match_connections(program)) {
      Fifo& fifo = fifos_.emplace_back(Fifo{std::move(connection)});
      block_at(fifo.sends.front()).outgoing = block_at(fifo.receives.front()).incoming = &fifo;
      if (staging) {
        fifo.start = layouts_[std::get<1>(key)].reserve(staging->slot * staging->slots);
        fifo.free_slots = thread_blocks::Semaphore(staging->slots);
      }
    }
    check_steps();
  }

  [[nodiscard]] Workload run() && {
    for (GpuId gpu = 0; gpu < workload_.gpus(); ++gpu) {
      if (const std::uint32_t copies = program_->gpus[gpu].copies; copies > 0) {
        workload_.add({.source = gpu, .destination = gpu, .bytes = sizing_.chunk * copies});
      }
    }
    thread_blocks::schedule(blocks_, *this, thread_blocks::Quantum::until_blocked);
    return std::move(workload_);
  }

  /// An operation is a whole step, or with staging as much of it as one slot takes.
  [[nodiscard]] bool try_operation(BlockState& block) {
    if (acquire(block).has_value()) {
      return false;
    }
    const Step& step = block.step();
    const std::uint64_t total = step.type == StepType::nop ? 0 : step.count;
    const std::uint64_t chunks = std::min(chunks_at_once(step), total - block.chunks_done);
    const Bytes bytes = std::min(slice_, sizing_.chunk - slice_ * block.pass()) * chunks;

    thread_blocks::Waits waits = block.dependencies();
    for (Dependency& wait : waits) {
      wait.immediate = step.type == StepType::nop;
    }
    if (step.type != StepType::s) {
      // With logical placement, data that is only received is already where it belongs.
      const bool copies = reduces(step.type) || step.type == StepType::cpy || staging_;
      block.last = workload_.add(
          {.source = block.gpu, .destination = block.gpu, .bytes = copies ? bytes : 0_B}, waits);
      waits = {Dependency(*block.last).immediately()};
    }
    if (receives(step.type)) {
      block.incoming->free_slots.release(block.after_last());
    }
    if (sends(step.type)) {
      send(block, bytes, waits);
    }
    block.chunks_done += chunks;
    if (block.chunks_done == total) {
      block.chunks_done = 0;
      block.ends.push_back(*block.last);
      block.finished = block.pass() == passes_;
    }
    return true;
  }

  /// Follows the waits until they form a cycle, so that the step named is a cause and not a victim.
  [[nodiscard]] std::string describe_deadlock(const std::vector<BlockState*>& stuck) {
    BlockState* block = stuck.front();
    for (std::set<const BlockState*> seen; seen.insert(block).second;) {
      block = acquire(*block)->awaited;
    }
    const Blocker cause = *acquire(*block);
    return fmt::format("{}: deadlock: it waits for {}, held up at {}, and the waits come round to it again",
                       block->location().text(), cause.reason, cause.awaited->location().text());
  }

 private:
  struct Blocker {
    BlockState* awaited;
    std::string_view reason;
  };

  void check_steps() const {
    std::uint64_t operations = 0;
    for_each_step(*program_, [&](const StepLocation& at) {
      const Step& step = at.in(*program_);
      const auto check = [&](bool used, const Chunk& first) {
        const auto& buffer = layouts_[at.gpu].region(first.buffer);
        if (used &&
            (first.offset < 0 || static_cast<std::uint64_t>(first.offset) + step.count > buffer.chunks)) {
          at.refuse(fmt::format("{} chunk(s) from offset {} do not fit the {} buffer, which has {}",
                                step.count, first.offset, buffer.name, buffer.chunks));
        }
      };
      check(reads_source(step.type), step.source);
      check(writes_destination(step.type), step.destination);
      operations += 1 + (staging_ ? step.count / chunks_at_once(step) : 0);
    });
    if (operations > thread_blocks::max_operations / passes_) {
      throw InputError(fmt::format("at this size the schedule has more than {} operations",
                                   thread_blocks::max_operations));
    }
  }

  [[nodiscard]] BlockState& block_at(const StepLocation& at) { return blocks_[at.gpu][at.block]; }

  [[nodiscard]] std::uint64_t chunks_at_once(const Step& step) const {
    return std::max<std::uint64_t>(1, staging_ ? staging_->payload() / sizing_.chunk : step.count);
  }

  /// Gathers the next operation's dependency, message and slot, in that order, and returns the first that is
  /// missing. The first two add one wait each, so a later attempt can tell what it already has.
  [[nodiscard]] std::optional<Blocker> acquire(BlockState& block) {
    const Step& step = block.step();
    if (step.after && block.waits.empty()) {
      BlockState& other = blocks_[block.gpu][step.after->block];
      const std::size_t in_same_pass = block.pass() * other.code->steps.size() + step.after->step;
      if (in_same_pass >= other.ends.size()) {
        return Blocker{&other, "its dependency"};
      }
      block.waits.emplace_back(other.ends[in_same_pass], Milestone::complete);
    }
    const bool needs_message = receives(step.type) && block.waits.size() == (step.after ? 1U : 0U);
    if (needs_message && !block.incoming->messages.try_acquire(block.waits)) {
      return Blocker{&block_at(block.incoming->sends.front()), "data"};
    }
    if (sends(step.type) && !block.outgoing->free_slots.try_acquire(block.waits)) {
      return Blocker{&block_at(block.outgoing->receives.front()), "staging space"};
    }
    return std::nullopt;
  }

  void send(BlockState& block, Bytes bytes, const thread_blocks::Waits& waits) {
    Fifo& fifo = *block.outgoing;
    Transfer write{
        .source = block.gpu, .destination = *block.code->send, .bytes = bytes, .tenant = sizing_.tenant};
    if (staging_) {
      write.npa = fifo.start + staging_->slot * (fifo.sent % staging_->slots);
      write.bytes = staging_->on_wire(bytes);
      write.flag_bytes = write.bytes - bytes;
    } else {
      // `rrs` stores nothing, so its data is taken to land on the operand that it is added to.
      const Step& receive = fifo.receives[fifo.sent].in(*program_);
      const Chunk& target = receive.type == StepType::rrs ? receive.source : receive.destination;
      write.npa = layouts_[write.destination].region(target.buffer).start + sizing_.chunk * target.offset;
    }
    block.last = workload_.add(write, waits);
    fifo.messages.release(Dependency(*block.last, Milestone::delivered));
    ++fifo.sent;
  }

  const Program* program_;
  thread_blocks::Sizing sizing_;
  std::optional<StagingBuffer> staging_;
  Bytes slice_;
  std::uint64_t passes_;
  Workload workload_;
  std::vector<thread_blocks::BufferLayout> layouts_;
  std::vector<std::vector<BlockState>> blocks_;
  std::deque<Fifo> fifos_;
};

}  // namespace ratsim::msccl::detail
