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

  /// A store that both ends wait for. One of no bytes is left out.
  void send(Transfer transfer) {
    if (transfer.bytes > 0_B) {
      await(start(transfer));
    }
  }

  /// A store that only its sender waits for. One of no bytes is left out.
  void put(Transfer transfer) {
    if (transfer.bytes > 0_B) {
      note(transfer.source, start(transfer));
    }
  }

  /// A store that nothing waits for yet.
  [[nodiscard]] StepId start(Transfer transfer) {
    transfer.tenant = tenant_;
    return workload_->add(transfer, begin(transfer.source));
  }

  /// A flag that is written once `data` is complete. Both ends wait for it in place of the data.
  void signal(Transfer flag, const std::vector<Dependency>& data) {
    flag.tenant = tenant_;
    flag.flag_bytes = flag.bytes;
    await(data.empty() ? start(flag) : workload_->add(flag, data));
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

  // These two come between rounds, and belong to the same kernel step as what follows them.

  void reduce(GpuId gpu, Bytes bytes) {
    waits_[gpu] = {
        Dependency(workload_->add({.source = gpu, .destination = gpu, .bytes = bytes}, waits_[gpu]))
            .immediately()};
  }

  void compute(GpuId gpu, Picoseconds duration) {
    waits_[gpu] = {
        Dependency(workload_->add_delay({.gpu = gpu, .duration = duration}, waits_[gpu])).immediately()};
  }

  [[nodiscard]] Frontier frontier() && { return std::move(waits_); }

 private:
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

  void note(GpuId gpu, StepId step) {
    if (next_[gpu].empty()) {
      touched_.push_back(gpu);
    }
    next_[gpu].emplace_back(step);
  }

  Workload* workload_;
  TenantId tenant_;
  Frontier waits_;
  Frontier next_;
  std::vector<bool> began_;
  std::vector<GpuId> touched_;
};

}  // namespace ratsim::detail
