#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/workload/collective_shape.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// An empty group stands for the whole pod.
[[nodiscard]] inline Group checked_group(Group group, GpuId gpus) {
  if (group.empty()) {
    group.resize(gpus);
    std::iota(group.begin(), group.end(), GpuId{0});
  }
  std::vector<bool> seen(gpus);
  for (const GpuId gpu : group) {
    check_gpu(gpu, gpus);
    if (seen[gpu]) {
      throw InputError(fmt::format("GPU {} is twice in one group", gpu));
    }
    seen[gpu] = true;
  }
  return group;
}

/// Groups that share no GPU. With none, the whole pod is one.
[[nodiscard]] inline std::vector<Group> checked_groups(std::vector<Group> groups, GpuId gpus) {
  groups.resize(std::max<std::size_t>(groups.size(), 1));
  std::vector<bool> taken(gpus);
  for (Group& group : groups) {
    group = checked_group(std::move(group), gpus);
    for (const GpuId gpu : group) {
      if (taken[gpu]) {
        throw InputError(fmt::format("GPU {} is in two groups", gpu));
      }
      taken[gpu] = true;
    }
  }
  return groups;
}

/// Builds a graph round by round. A GPU begins its next round when what it sent in this one is complete and
/// what was sent to it is delivered. There is no barrier between GPUs.
class Rounds {
 public:
  Rounds(Workload& workload, TenantId tenant, Frontier after = {})
      : workload_(&workload),
        tenant_(tenant),
        waits_(std::move(after)),
        next_(workload.gpus()),
        began_(workload.gpus()) {
    if (!waits_.empty() && waits_.size() != workload.gpus()) {
      throw InputError(fmt::format("a frontier of {} GPUs does not suit a workload of {}", waits_.size(),
                                   workload.gpus()));
    }
    waits_.resize(workload.gpus());
  }

  /// From now on, what is sent to `bytes` from `from` on that GPU lands at `to`. Multicasts are not moved.
  void relocate(GpuId gpu, Npa from, Bytes bytes, Npa to) {
    relocations_.resize(workload_->gpus());
    relocations_[gpu] = {from, bytes, to};
  }

  /// From now on, the GPUs of `send`, `put`, `start` and `signal` count from this one.
  void count_gpus_from(GpuId first) { first_gpu_ = first; }

  /// From now on, transfers are refused if they would leave their pod.
  void stay_in_pod() { via_ = Via::pod; }

  /// A store that both ends wait for. One of no bytes is left out.
  void send(Transfer transfer) {
    if (transfer.bytes > 0_B) {
      await(start(transfer));
    }
  }

  /// A store that only its sender waits for. One of no bytes is left out.
  void put(Transfer transfer) {
    if (transfer.bytes > 0_B) {
      await_at_source(start(transfer));
    }
  }

  /// A store that nothing waits for yet.
  [[nodiscard]] StepId start(Transfer transfer) {
    transfer = placed(transfer);
    return workload_->add(transfer, begin(transfer.source));
  }

  /// It waits for `after`, or else for the round. Returns the first of its steps.
  [[nodiscard]] StepId start_multicast(Transfer transfer, const Group& members,
                                       const std::vector<Dependency>& after) {
    transfer.tenant = tenant_;
    return workload_->add_multicast(transfer, members, after.empty() ? begin(transfer.source) : after);
  }

  void await_at_source(StepId step) { note(workload_->transfer(step)->source, {step, Milestone::complete}); }

  void await_multicast(StepId first, const Group& members) {
    await_at_source(first);
    for (StepId step = first; const GpuId member : members) {
      note(member, step++);
    }
  }

  /// A flag that is written once `data` is complete. Both ends wait for it in place of the data.
  void signal(Transfer flag, const std::vector<Dependency>& data) {
    flag.flag_bytes = flag.bytes;
    await(data.empty() ? start(flag) : workload_->add(placed(flag), data));
  }

  void end_round() {
    for (const GpuId gpu : touched_) {
      if (!began_[gpu]) {
        next_[gpu].insert(next_[gpu].end(), waits_[gpu].begin(), waits_[gpu].end());
      }
      waits_[gpu] = std::exchange(next_[gpu], {});
      began_[gpu] = false;
    }
    touched_.clear();
  }

  // These three come between rounds, and belong to the same kernel step as what follows them.

  void reduce(GpuId gpu, Bytes bytes) {
    waits_[gpu] = {
        Dependency(workload_->add({.source = gpu, .destination = gpu, .bytes = bytes}, waits_[gpu]))
            .immediately()};
  }

  void compute(GpuId gpu, Picoseconds duration) {
    waits_[gpu] = {
        Dependency(workload_->add_delay({.gpu = gpu, .duration = duration}, waits_[gpu])).immediately()};
  }

  /// Each of the GPUs waits until all are ready, at no cost.
  void meet(const Group& gpus) {
    std::vector<Dependency> ready;
    for (const GpuId gpu : gpus) {
      if (!waits_[gpu].empty()) {
        compute(gpu, 0_ps);
        ready.push_back(waits_[gpu].front());
      }
    }
    if (!ready.empty()) {
      const StepId met = workload_->add_delay({.gpu = gpus.front()}, ready);
      for (const GpuId gpu : gpus) {
        waits_[gpu] = {Dependency(met).immediately()};
      }
    }
  }

  [[nodiscard]] Frontier frontier() && { return std::move(waits_); }

 private:
  struct Relocation {
    Npa from{};
    Bytes bytes{};
    Npa to{};
  };

  [[nodiscard]] Transfer placed(Transfer transfer) const {
    transfer.source += first_gpu_;
    transfer.destination += first_gpu_;
    transfer.tenant = tenant_;
    transfer.via = via_;
    if (transfer.destination < relocations_.size()) {
      if (const auto& [from, bytes, to] = relocations_[transfer.destination]; transfer.npa - from < bytes) {
        transfer.npa = to + (transfer.npa - from);
      }
    }
    return transfer;
  }

  [[nodiscard]] const std::vector<Dependency>& begin(GpuId gpu) {
    check_gpu(gpu, workload_->gpus());
    // Many steps that each waited for many would make the graph cubic.
    if (waits_[gpu].size() > 2) {
      compute(gpu, 0_ps);
    }
    began_[gpu] = true;
    return waits_[gpu];
  }

  void await(StepId step) {
    const Transfer& transfer = *workload_->transfer(step);
    note(transfer.source, step);
    if (transfer.destination != transfer.source) {
      note(transfer.destination, step);
    }
  }

  void note(GpuId gpu, Dependency step) {
    if (next_[gpu].empty()) {
      touched_.push_back(gpu);
    }
    next_[gpu].push_back(step);
  }

  Workload* workload_;
  TenantId tenant_;
  Frontier waits_;
  Frontier next_;
  std::vector<bool> began_;
  std::vector<GpuId> touched_;
  std::vector<Relocation> relocations_;
  GpuId first_gpu_ = 0;
  Via via_ = Via::any;
};

}  // namespace ratsim::detail
