#pragma once

#include <cstdint>
#include <map>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/workload/mscclpp/operand_map.hpp"
#include "ratsim/workload/mscclpp/packet_map.hpp"
#include "ratsim/workload/thread_blocks/scheduler.hpp"

namespace ratsim::mscclpp::detail {

/// The transfer graph so far, with what its steps have left on each GPU: packets, signals and unflushed puts.
class GraphBuilder {
 public:
  GraphBuilder(const Plan& plan, const thread_blocks::Sizing& sizing)
      : workload_(static_cast<GpuId>(plan.gpus.size())), tenant_(sizing.tenant) {
    for (GpuId gpu = 0; gpu < workload_.gpus(); ++gpu) {
      gpus_.push_back({.operands = OperandMap(plan, gpu, sizing)});
    }
  }

  [[nodiscard]] Workload finish() && { return std::move(workload_); }

  /// Bounds the time and memory that a small file can ask for.
  void charge(std::uint64_t effort) {
    effort_ += effort;
    if (effort_ > most_effort) {
      throw InputError("at this size the plan has too many waits to work through");
    }
  }

  [[nodiscard]] Extent locate(const Operand& operand, const Slice& slice, const Round& round) const {
    return gpus_.at(operand.gpu).operands.locate(operand, slice, round);
  }
  [[nodiscard]] const PacketMap& packets(GpuId gpu) const { return gpus_[gpu].packets; }
  [[nodiscard]] thread_blocks::Semaphore& signals(GpuId gpu, const Channel& channel) {
    return end_of(gpu, channel).signals;
  }

  StepId access(GpuId gpu, Op op, const Operand& operand, const Extent& extent, const Waits& waits) {
    const Transfer transfer{.source = gpu,
                            .destination = operand.gpu,
                            .npa = extent.npa,
                            .bytes = extent.bytes,
                            .op = op,
                            .tenant = tenant_,
                            .flag_bytes = operand.packets ? extent.bytes / 2 : 0_B};
    charge(dependency_effort * waits.size() * operand.group.size());
    const StepId first = operand.group.empty() ? add(transfer, waits)
                                               : workload_.add_multicast(transfer, operand.group, waits);
    for (StepId step = first; operand.packets && step < workload_.size(); ++step) {
      charge(gpus_[workload_.transfer(step)->destination].packets.write(extent, step));
    }
    // A multicast's copy for its own source would count as done when it is delivered.
    return operand.group.empty() ? first : wait_step(gpu, {right_after(first)});
  }

  /// Adds a step that moves nothing and only waits.
  StepId wait_step(GpuId gpu, const Waits& waits) { return add({.source = gpu, .destination = gpu}, waits); }

  /// A step that is complete as soon as all of `steps` are.
  StepId join(GpuId gpu, const std::vector<StepId>& steps) {
    if (steps.size() == 1) {
      return steps.front();
    }
    Waits waits;
    for (const StepId step : steps) {
      waits.push_back(right_after(step));
    }
    return wait_step(gpu, waits);
  }

  /// Records a put that a port channel has yet to flush.
  void post(GpuId gpu, const Channel& port, StepId step) { end_of(gpu, port).posted.push_back(step); }

  /// Adds a wait for everything posted to a port channel so far.
  void drain(GpuId gpu, const Channel& port, Waits& waits) {
    if (std::vector<StepId>& posted = end_of(gpu, port).posted; !posted.empty()) {
      posted = {join(gpu, posted)};
      waits.push_back(right_after(posted.front()));
    }
  }

  void signal(GpuId gpu, const Channel& channel, Waits waits) {
    drain(gpu, channel, waits);
    ChannelEnd& far = end_of(channel.peer, {channel.type, gpu, channel.ordinal});
    const StepId step = add({.source = gpu,
                             .destination = channel.peer,
                             .npa = far.semaphore,
                             .bytes = signal_bytes,
                             .flag_bytes = signal_bytes},
                            waits);
    far.signals.release(Dependency(step, Milestone::delivered));
    if (channel.type == ChannelType::port) {
      end_of(gpu, channel).posted = {step};
    }
  }

  [[nodiscard]] static Dependency right_after(StepId step) {
    return Dependency(step, Milestone::complete).immediately();
  }

 private:
  static constexpr Bytes signal_bytes = 8_B;
  static constexpr std::uint64_t most_effort = std::uint64_t{1} << 28U;
  /// A dependency counts for more than polling a waiting block, because it stays in memory.
  static constexpr std::uint64_t dependency_effort = 4;

  struct ChannelEnd {
    Npa semaphore;
    thread_blocks::Semaphore signals{0};
    std::vector<StepId> posted{};
  };
  struct GpuState {
    OperandMap operands;
    PacketMap packets{};
    std::map<std::tuple<ChannelType, GpuId, std::uint32_t>, ChannelEnd> channels{};
  };

  ChannelEnd& end_of(GpuId gpu, const Channel& channel) {
    GpuState& state = gpus_.at(gpu);
    const Npa unused = state.operands.semaphores() + signal_bytes * state.channels.size();
    return state.channels.try_emplace({channel.type, channel.peer, channel.ordinal}, ChannelEnd{unused})
        .first->second;
  }

  StepId add(Transfer transfer, const Waits& waits) {
    charge(dependency_effort * waits.size());
    transfer.tenant = tenant_;
    return workload_.add(transfer, waits);
  }

  Workload workload_;
  TenantId tenant_;
  std::vector<GpuState> gpus_;
  std::uint64_t effort_ = 0;
};

}  // namespace ratsim::mscclpp::detail
