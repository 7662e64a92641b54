#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {
namespace detail {

RATSIM_INLINE void check_transfer(const Transfer& transfer, GpuId gpus) {
  check_gpu(transfer.source, gpus);
  check_gpu(transfer.destination, gpus);
  check_time(transfer.earliest);
  check_npa_range(transfer.npa, transfer.bytes);
  if (transfer.flag_bytes > transfer.bytes) {
    throw InputError("a transfer has more flag bytes than bytes");
  }
}

}  // namespace detail

RATSIM_INLINE Workload::Workload(GpuId gpus) : gpus_(detail::checked_gpus(gpus)) {}

RATSIM_INLINE StepId Workload::add(const Transfer& transfer, const std::vector<Dependency>& after) {
  detail::check_transfer(transfer, gpus_);
  return append(transfer, transfer.source, after);
}

RATSIM_INLINE StepId Workload::add_delay(const Delay& delay, const std::vector<Dependency>& after) {
  detail::check_gpu(delay.gpu, gpus_);
  detail::check_time(delay.duration);
  detail::check_time(delay.earliest);
  return append(delay, delay.gpu, after);
}

RATSIM_INLINE void Workload::reserve(StepId steps) {
  steps_.reserve(std::min(steps, max_steps));
  first_dependency_.reserve(std::size_t{std::min(steps, max_steps)} + 1);
}

RATSIM_INLINE void Workload::add_section(std::string name, StepId first) {
  if (first > size() || (!sections_.empty() && first < sections_.back().end)) {
    throw InputError(fmt::format("a section cannot start at step {}", first));
  }
  sections_.push_back({std::move(name), first, size()});
}

RATSIM_INLINE Bytes Workload::bytes(const Section& section) const {
  Bytes total;
  for (StepId step = section.first; step < section.end; ++step) {
    if (const Transfer* moved = transfer(step);
        moved != nullptr && moved->source != moved->destination && moved->op != Op::translate) {
      total += moved->bytes - moved->flag_bytes;
    }
  }
  return total;
}

RATSIM_INLINE StepId Workload::append(const detail::Work& work, GpuId runs_on,
                                      const std::vector<Dependency>& after) {
  if (size() == max_steps) {
    throw InputError(fmt::format("the workload has more than {} steps", max_steps));
  }
  for (const Dependency& dependency : after) {
    if (dependency.step >= size()) {
      throw InputError(
          fmt::format("step {} waits for step {}, which is not an earlier one", size(), dependency.step));
    }
  }
  for (Dependency dependency : after) {
    const Transfer* awaited = transfer(dependency.step);
    const bool on_receiver = awaited != nullptr && awaited->destination == runs_on;
    dependency.until = dependency.until.value_or(on_receiver ? Milestone::delivered : Milestone::complete);
    dependencies_.push_back(dependency);
  }
  first_dependency_.push_back(dependencies_.size());
  steps_.push_back(work);
  return size() - 1;
}

}  // namespace ratsim
