#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/workload/workload.hpp"

namespace ratsim::thread_blocks {

using Waits = std::vector<Dependency>;

/// Importers refuse more than this, to bound the time and memory that a small file can ask for.
inline constexpr std::uint64_t max_operations = 20'000'000;

/// An importer derives from this to add the block's place in its program.
struct ThreadBlock {
  GpuId gpu = 0;
  std::uint32_t index = 0;
  /// The step of the transfer graph that the block's next operation must follow.
  std::optional<StepId> last{};
  /// What else the next operation must follow, gathered over its attempts so far.
  Waits waits{};
  /// Set by the importer once the block has no operation left.
  bool finished = false;

  [[nodiscard]] std::optional<Dependency> after_last() const {
    return last ? std::optional(Dependency(*last, Milestone::complete)) : std::nullopt;
  }
  [[nodiscard]] Waits dependencies() const {
    Waits all = last ? Waits{*after_last()} : Waits{};
    all.insert(all.end(), waits.begin(), waits.end());
    return all;
  }
};

/// A counting semaphore that turns waiting into dependencies: each acquire follows the oldest unused release.
class Semaphore {
 public:
  explicit Semaphore(std::uint64_t initial = 0) : free_(initial) {}

  /// A release that follows no step counts like the initial value.
  void release(std::optional<Dependency> after) {
    if (after) {
      releases_.push_back(*after);
    } else {
      ++free_;
    }
  }

  /// Adds to `waits` what the acquiring step must follow. Returns false if the block must try again later.
  [[nodiscard]] bool try_acquire(Waits& waits) {
    if (free_ > 0) {
      --free_;
    } else if (used_ < releases_.size()) {
      waits.push_back(releases_[used_++]);
    } else {
      return false;
    }
    return true;
  }

 private:
  std::uint64_t free_;
  Waits releases_;
  std::size_t used_ = 0;
};

/// `try_operation` adds a block's next operation to the graph, or returns false if the block must wait.
/// `describe_deadlock` is given every unfinished block once none of them can go on.
template <class T, class Block>
concept BlockInterpreter = requires(T& interpreter, Block& block, const std::vector<Block*>& stuck) {
  { interpreter.try_operation(block) } -> std::same_as<bool>;
  { interpreter.describe_deadlock(stuck) } -> std::same_as<std::string>;
};

/// How long a block keeps its turn. This sets the order of the steps, and who wins a shared semaphore.
enum class Quantum : std::uint8_t { one_operation, until_blocked };

/// Runs each GPU's blocks round-robin, without simulating time, and refuses a deadlock. An operation runs
/// only after those that it waits for, so the steps come out in the order that `Workload` needs.
template <std::derived_from<ThreadBlock> Block, BlockInterpreter<Block> Interpreter>
void schedule(std::vector<std::vector<Block>>& gpus, Interpreter& interpreter, Quantum quantum) {
  std::vector<Block*> running;
  for (std::vector<Block>& blocks : gpus) {
    for (Block& block : blocks) {
      running.push_back(&block);
    }
  }
  for (bool progressed = true; progressed;) {
    progressed = false;
    std::erase_if(running, [](const Block* block) { return block->finished; });
    for (Block* block : running) {
      for (bool has_turn = true; has_turn && interpreter.try_operation(*block);) {
        progressed = true;
        block->waits.clear();
        has_turn = quantum == Quantum::until_blocked && !block->finished;
      }
    }
  }
  if (!running.empty()) {
    throw InputError(interpreter.describe_deadlock(running));
  }
}

}  // namespace ratsim::thread_blocks
