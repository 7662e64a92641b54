#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/workload/detail/msccl_check.hpp"
#include "ratsim/workload/detail/msccl_layout.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::msccl::detail {

struct Sizing {
  Bytes chunk;
  Bytes page;
  bool in_place;
  /// Empty for logical placement.
  std::optional<Staging> staging;
  TenantId tenant;
};

/// Runs the blocks without time, each as far as it can go, and records what they do as a transfer graph.
/// That order has every step after those that it waits for, and what cannot run is a deadlock.
class Lowering {
 public:
  Lowering(const Program& program, const Sizing& sizing)
      : program_(&program),
        sizing_(sizing),
        slice_(sizing.staging ? std::min(sizing.chunk, sizing.staging->payload()) : sizing.chunk),
        passes_(round_up(sizing.chunk, slice_) / slice_),
        workload_(static_cast<GpuId>(program.gpus.size())),
        blocks_(program.gpus.size()) {
    for (GpuId gpu = 0; gpu < workload_.gpus(); ++gpu) {
      layouts_.emplace_back(program, gpu, sizing.chunk, sizing.page, sizing.in_place);
      blocks_[gpu].resize(program.gpus[gpu].blocks.size());
    }
    for (auto& [key, connection] : match(program)) {
      const GpuId receiver = std::get<1>(key);
      const Npa ring =
          sizing.staging ? layouts_[receiver].reserve(sizing.staging->slot * sizing.staging->slots) : Npa{};
      queues_[key] = {.connection = std::move(connection), .ring = ring};
    }
    check_steps();
  }

  [[nodiscard]] Workload run() && {
    for (GpuId gpu = 0; gpu < workload_.gpus(); ++gpu) {
      if (program_->gpus[gpu].copies > 0) {
        workload_.add(
            {.source = gpu, .destination = gpu, .bytes = sizing_.chunk * program_->gpus[gpu].copies});
      }
    }
    for (bool moved = true; moved;) {
      const StepId before = workload_.size();
      for_each_unfinished([&](GpuId gpu, std::uint32_t block) {
        while (!finished(gpu, block) && !blocker(place_of(gpu, block))) {
          perform(place_of(gpu, block));
        }
      });
      moved = workload_.size() > before;
    }
    for_each_unfinished([&](GpuId gpu, std::uint32_t block) { refuse_deadlock(place_of(gpu, block)); });
    return std::move(workload_);
  }

 private:
  static constexpr std::uint64_t most_operations = 20'000'000;

  struct BlockState {
    /// For each step that it has finished, over all passes, the last node of the graph that it became.
    std::vector<StepId> ends;
    std::optional<StepId> last;
    std::uint32_t chunks_done = 0;
  };
  struct Queue {
    Connection connection;
    Npa ring;
    std::vector<StepId> sent{};
    std::vector<StepId> taken{};
  };
  struct Blocker {
    Place awaited;
    std::string_view reason;
  };

  void check_steps() const {
    std::uint64_t operations = 0;
    for_each_step(*program_, [&](const Place& place) {
      const Step& step = place.in(*program_);
      if (reads_source(step.type)) {
        layouts_[place.gpu].check(place, step.source, step.count);
      }
      if (writes_destination(step.type)) {
        layouts_[place.gpu].check(place, step.destination, step.count);
      }
      operations += 1 + (sizing_.staging ? step.count / chunks_at_once(step) : 0);
    });
    if (operations > most_operations / passes_) {
      throw InputError(fmt::format("at this size the schedule has more than {} operations", most_operations));
    }
  }

  template <std::invocable<GpuId, std::uint32_t> Visit>
  void for_each_unfinished(Visit&& visit) {
    for (GpuId gpu = 0; gpu < blocks_.size(); ++gpu) {
      for (std::uint32_t block = 0; block < blocks_[gpu].size(); ++block) {
        if (!finished(gpu, block)) {
          visit(gpu, block);
        }
      }
    }
  }

  [[nodiscard]] const Block& block_of(GpuId gpu, std::uint32_t block) const {
    return program_->gpus[gpu].blocks[block];
  }
  [[nodiscard]] bool finished(GpuId gpu, std::uint32_t block) const {
    return blocks_[gpu][block].ends.size() == passes_ * block_of(gpu, block).steps.size();
  }
  [[nodiscard]] Place place_of(GpuId gpu, std::uint32_t block) const {
    return {gpu, block,
            static_cast<std::uint32_t>(blocks_[gpu][block].ends.size() % block_of(gpu, block).steps.size())};
  }
  [[nodiscard]] std::size_t pass_of(const Place& place) const {
    return blocks_[place.gpu][place.block].ends.size() / block_of(place.gpu, place.block).steps.size();
  }
  [[nodiscard]] Queue& incoming(const Place& place) {
    const Block& block = block_of(place.gpu, place.block);
    return queues_.at({*block.receive, place.gpu, block.channel});
  }
  [[nodiscard]] Queue& outgoing(const Place& place) {
    const Block& block = block_of(place.gpu, place.block);
    return queues_.at({place.gpu, *block.send, block.channel});
  }

  [[nodiscard]] std::uint64_t chunks_at_once(const Step& step) const {
    return std::max<std::uint64_t>(1,
                                   sizing_.staging ? sizing_.staging->payload() / sizing_.chunk : step.count);
  }

  /// The end of the step that this one names, in the same pass; empty if it has not been reached.
  [[nodiscard]] std::optional<StepId> end_of(const Place& place, const StepRef& after) const {
    const std::vector<StepId>& ends = blocks_[place.gpu][after.block].ends;
    const std::size_t at = pass_of(place) * block_of(place.gpu, after.block).steps.size() + after.step;
    return at < ends.size() ? std::optional(ends[at]) : std::nullopt;
  }

  [[nodiscard]] std::optional<Blocker> blocker(const Place& place) {
    const Step& step = place.in(*program_);
    if (step.after && !end_of(place, *step.after)) {
      return Blocker{{place.gpu, step.after->block}, "its dependency"};
    }
    if (receives(step.type) && incoming(place).taken.size() == incoming(place).sent.size()) {
      return Blocker{incoming(place).connection.sends.front(), "data"};
    }
    if (sends(step.type) && sizing_.staging &&
        outgoing(place).sent.size() == outgoing(place).taken.size() + sizing_.staging->slots) {
      return Blocker{outgoing(place).connection.receives.front(), "staging space"};
    }
    return std::nullopt;
  }

  /// Follows the waits until they come round, so that the step named is a cause and not a victim.
  [[noreturn]] void refuse_deadlock(Place place) {
    const auto next = [&](const Place& waiting) {
      const Place awaited = blocker(waiting)->awaited;
      return place_of(awaited.gpu, awaited.block);
    };
    for (std::set<std::pair<GpuId, std::uint32_t>> seen; seen.emplace(place.gpu, place.block).second;) {
      place = next(place);
    }
    place.refuse(fmt::format("deadlock: it waits for {}, held up at {}, and the waits come round to it again",
                             blocker(place)->reason, next(place).text()));
  }

  [[nodiscard]] std::vector<Dependency> waits_of(const Place& place) {
    const Step& step = place.in(*program_);
    const BlockState& state = blocks_[place.gpu][place.block];
    std::vector<Dependency> waits;
    if (state.last) {
      waits.emplace_back(*state.last, Milestone::complete);
    }
    if (step.after) {
      waits.emplace_back(*end_of(place, *step.after), Milestone::complete);
    }
    if (receives(step.type)) {
      waits.emplace_back(incoming(place).sent[incoming(place).taken.size()], Milestone::delivered);
    }
    if (sends(step.type) && sizing_.staging && outgoing(place).sent.size() >= sizing_.staging->slots) {
      waits.emplace_back(outgoing(place).taken[outgoing(place).sent.size() - sizing_.staging->slots],
                         Milestone::complete);
    }
    for (Dependency& wait : waits) {
      wait.immediate = step.type == StepType::nop;
    }
    return waits;
  }

  /// One operation: a whole step, or with staging as much of it as one slot takes.
  void perform(const Place& place) {
    const Step& step = place.in(*program_);
    BlockState& state = blocks_[place.gpu][place.block];
    const std::uint32_t total = step.type == StepType::nop ? 0 : step.count;
    const auto chunks =
        static_cast<std::uint32_t>(std::min<std::uint64_t>(chunks_at_once(step), total - state.chunks_done));
    const Bytes bytes = std::min(slice_, sizing_.chunk - slice_ * pass_of(place)) * chunks;

    std::vector<Dependency> waits = waits_of(place);
    if (step.type != StepType::s) {
      // With logical placement, data that is only received is already where it belongs.
      const bool copies = reduces(step.type) || step.type == StepType::cpy || sizing_.staging;
      state.last = workload_.add(
          {.source = place.gpu, .destination = place.gpu, .bytes = copies ? bytes : 0_B}, waits);
      waits = {Dependency(*state.last).immediately()};
    }
    if (receives(step.type)) {
      incoming(place).taken.push_back(*state.last);
    }
    if (sends(step.type)) {
      state.last = workload_.add(remote_write(place, bytes), waits);
      outgoing(place).sent.push_back(*state.last);
    }
    state.chunks_done += chunks;
    if (state.chunks_done == total) {
      state.chunks_done = 0;
      state.ends.push_back(*state.last);
    }
  }

  [[nodiscard]] Transfer remote_write(const Place& place, Bytes bytes) {
    const Queue& queue = outgoing(place);
    Transfer write{.source = place.gpu,
                   .destination = queue.connection.receives.front().gpu,
                   .bytes = bytes,
                   .tenant = sizing_.tenant};
    if (const std::optional<Staging>& staging = sizing_.staging) {
      write.npa = queue.ring + staging->slot * (queue.sent.size() % staging->slots);
      write.bytes = staging->on_wire(bytes);
      write.flag_bytes = write.bytes - bytes;
    } else {
      // `rrs` stores nothing, so its data is taken to land on the operand that it is added to.
      const Step& receive = queue.connection.receives[queue.sent.size()].in(*program_);
      write.npa = layouts_[write.destination].address_of(receive.type == StepType::rrs ? receive.source
                                                                                       : receive.destination);
    }
    return write;
  }

  const Program* program_;
  Sizing sizing_;
  Bytes slice_;
  std::uint64_t passes_;
  Workload workload_;
  std::vector<Layout> layouts_;
  std::vector<std::vector<BlockState>> blocks_;
  std::map<ConnectionKey, Queue> queues_;
};

}  // namespace ratsim::msccl::detail
