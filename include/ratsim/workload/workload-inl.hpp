#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>
#include <vector>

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

RATSIM_INLINE void check_step_count(double steps, StepId limit) {
  if (steps > limit) {
    throw InputError(fmt::format("the workload would have about {:.0f} steps; the limit is {}{}", steps,
                                 limit, limit == max_steps ? " at once" : ""));
  }
}

[[noreturn]] inline void refuse_shared_part() {
  throw InputError("a part that is a workload can have no other steps");
}

[[nodiscard]] inline Bytes payload_of(const Transfer& moved) {
  return moved.source != moved.destination && moved.op != Op::translate ? moved.bytes - moved.flag_bytes
                                                                        : 0_B;
}

}  // namespace detail

struct Workload::Production {
  Producer producer;
  std::vector<Part> parts{};
  /// For each part, the least `first_start` from there on.
  std::vector<Picoseconds> needed_by{};
  /// The steps of the parts that are needed first.
  StepId held_at_first = 0;
  // Copies of a workload share this, perhaps on several threads.
  std::mutex mutex{};
  std::optional<Workload> stored{};
};

RATSIM_INLINE Workload::Workload(GpuId gpus) : gpus_(detail::checked_gpus(gpus)) {}

RATSIM_INLINE Workload::Workload(GpuId gpus, Producer producer)
    : gpus_(gpus), production_(std::make_shared<Production>()) {
  production_->producer = producer;
  std::vector<Part>& parts = production_->parts;
  Workload window(gpus);
  for (StepId last_part = 0; producer; last_part = std::exchange(size_, window.size())) {
    if (const Part part = window.produce(producer, last_part); part.end > size_) {
      parts.push_back(part);
    }
  }
  bytes_ = window.bytes_;
  furthest_ = window.furthest_;
  tokens_ = window.tokens_;
  sections_ = std::move(window.sections_);

  production_->needed_by.resize(parts.size());
  Picoseconds needed_by = detail::never<Picoseconds>;
  StepId& held = production_->held_at_first;
  for (std::size_t at = parts.size(); at-- > 0;) {
    if (parts[at].first_start < needed_by) {
      needed_by = parts[at].first_start;
      held = 0;
    }
    production_->needed_by[at] = needed_by;
    // Parts that are needed at the same moment are all in memory then.
    held += needed_by < detail::never<Picoseconds> ? parts[at].held : 0;
    detail::check_step_count(held);
  }
}

RATSIM_INLINE StepId Workload::add(const Transfer& transfer, const std::vector<Dependency>& after) {
  detail::check_transfer(transfer, gpus_);
  if (transfer.in_switch()) {
    check_multicast(transfer, after);
  }
  const StepId step = append(transfer, transfer.source, after);
  bytes_ += detail::payload_of(transfer);
  note_reach(transfer);
  return step;
}

RATSIM_INLINE void Workload::note_reach(const Transfer& transfer) {
  if (transfer.npa + transfer.bytes > furthest_.npa + furthest_.bytes) {
    furthest_ = transfer;
  }
}

RATSIM_INLINE StepId Workload::add_multicast(Transfer transfer, std::span<const GpuId> members,
                                             const std::vector<Dependency>& after) {
  if (members.empty()) {
    throw InputError("a multicast needs at least one member");
  }
  const StepId first = size();
  for (const GpuId member : members) {
    transfer.destination = member;
    transfer.via = size() == first ? Via::multicast : Via::multicast_copy;
    add(transfer, after);
  }
  return first;
}

RATSIM_INLINE void Workload::check_multicast(const Transfer& transfer, const std::vector<Dependency>& after) {
  take_over_steps();
  if (transfer.via == Via::multicast) {
    reached_.assign(gpus_, false);
  } else {
    const StepView last = size() > first_ ? view(size() - 1) : StepView();
    Transfer expected = last.transfer != nullptr ? *last.transfer : Transfer();
    const bool follows = expected.in_switch();
    expected.destination = transfer.destination;
    expected.via = transfer.via;
    const auto same = [](const Dependency& a, const Dependency& b) {
      return a.step == b.step && a.immediate == b.immediate && (!a.until || a.until == b.until);
    };
    if (!follows || transfer != expected || !std::ranges::equal(after, last.after, same)) {
      throw InputError("a multicast's copy must differ from the step before it in its destination alone");
    }
  }
  if (reached_[transfer.destination]) {
    throw InputError(fmt::format("GPU {} is twice in one multicast", transfer.destination));
  }
  reached_[transfer.destination] = true;
}

RATSIM_INLINE StepId Workload::add_delay(const Delay& delay, const std::vector<Dependency>& after) {
  detail::check_gpu(delay.gpu, gpus_);
  detail::check_time(delay.duration);
  detail::check_time(delay.earliest);
  return append(delay, delay.gpu, after);
}

RATSIM_INLINE void Workload::add_workload(std::shared_ptr<const Workload> inner) {
  if (!inner || inner.get() == this || inner->gpus() > gpus_) {
    throw InputError(fmt::format("a workload can hold only another one, of at most its own {} GPUs", gpus_));
  }
  detail::check_step_count(1.0 * size() + inner->size(), part_ ? max_produced_steps : max_steps);
  if (!part_) {
    inner->visit_steps(size(), [this](const StepView& step) {
      const std::vector<Dependency> after(step.after.begin(), step.after.end());
      step.transfer != nullptr ? add(*step.transfer, after) : add_delay(*step.delay, after);
    });
  } else if (inner->size() > 0) {
    if (size() > *part_) {
      detail::refuse_shared_part();
    }
    forget_before(size());
    first_ = size_ += inner->size();
    bytes_ += inner->bytes();
    note_reach(inner->furthest());
    inner_ = std::move(inner);
  }
}

RATSIM_INLINE void Workload::reserve(StepId steps) {
  steps_.reserve(std::min(steps, max_steps));
  first_dependency_.reserve(std::size_t{std::min(steps, max_steps)} + 1);
}

RATSIM_INLINE void Workload::add_section(std::string name, StepId first) {
  take_over_steps();
  const bool of_inner = inner_ && first == part_;
  if ((first < first_ && !of_inner) || first > size() ||
      (!sections_.empty() && first < sections_.back().end)) {
    throw InputError(fmt::format("a section cannot start at step {}", first));
  }
  Section& section =
      sections_.emplace_back(Section{std::move(name), first, size(), of_inner ? inner_->bytes() : 0_B});
  for (StepId step = std::max(first, first_); step < size(); ++step) {
    const Transfer* moved = view(step).transfer;
    section.bytes += moved != nullptr ? detail::payload_of(*moved) : 0_B;
  }
}

RATSIM_INLINE void Workload::count_tokens(const TokenCount& more) {
  take_over_steps();
  tokens_ += more;
}

RATSIM_INLINE void Workload::for_each_step(const Visit& visit) const { visit_steps(0, visit); }

RATSIM_INLINE void Workload::visit_steps(StepId offset, const Visit& visit) const {
  std::vector<Dependency> after;
  const Visit renumbered = [&](const StepView& step) {
    after.assign(step.after.begin(), step.after.end());
    for (Dependency& dependency : after) {
      dependency.step += offset;
    }
    visit({step.id + offset, step.transfer, step.delay, after});
  };
  for (Reader reader(*this); !reader.done();) {
    const StepId first = offset + reader.position();
    reader.read(offset == 0 ? visit : renumbered,
                [&](const std::shared_ptr<const Workload>& inner) { inner->visit_steps(first, visit); });
  }
}

RATSIM_INLINE const Workload& Workload::produced() const {
  const std::scoped_lock lock(production_->mutex);
  if (!production_->stored) {
    detail::check_step_count(size());
    Workload whole(gpus_);
    whole.reserve(size());
    for (Producer producer = production_->producer; producer(whole);) {
    }
    production_->stored = std::move(whole);
  }
  return *production_->stored;
}

RATSIM_INLINE void Workload::take_over_steps() {
  if (production_) {
    *this = Workload(produced());
  }
}

RATSIM_INLINE StepId Workload::append(const detail::Work& work, GpuId runs_on,
                                      const std::vector<Dependency>& after) {
  take_over_steps();
  if (inner_) {
    detail::refuse_shared_part();
  }
  if (steps_.size() == max_steps || size() == max_produced_steps) {
    throw InputError(fmt::format("the workload has more than {} steps",
                                 size() == max_produced_steps ? max_produced_steps : max_steps));
  }
  for (const Dependency& dependency : after) {
    if (dependency.step >= size() || dependency.step < first_) {
      throw InputError(fmt::format("step {} waits for step {}, which is {}", size(), dependency.step,
                                   dependency.step < first_
                                       ? "in an inner workload, or not in its own part or the one before"
                                       : "not an earlier one"));
    }
  }
  for (Dependency dependency : after) {
    const Transfer* awaited = std::get_if<Transfer>(&steps_[dependency.step - first_]);
    const bool on_receiver = awaited != nullptr && awaited->destination == runs_on;
    dependency.until = dependency.until.value_or(on_receiver ? Milestone::delivered : Milestone::complete);
    dependencies_.push_back(dependency);
  }
  first_dependency_.push_back(dependencies_.size());
  steps_.push_back(work);
  return size_++;
}

RATSIM_INLINE void Workload::forget_before(StepId kept) {
  const std::ptrdiff_t forgotten = kept - std::exchange(first_, kept);
  steps_.erase(steps_.begin(), steps_.begin() + forgotten);
  first_dependency_.erase(first_dependency_.begin(), first_dependency_.begin() + forgotten);
  const std::size_t links = first_dependency_.front();
  dependencies_.erase(dependencies_.begin(), dependencies_.begin() + static_cast<std::ptrdiff_t>(links));
  for (std::size_t& first : first_dependency_) {
    first -= links;
  }
}

RATSIM_INLINE Workload::Part Workload::produce(Producer& producer, StepId kept) {
  forget_before(std::max(kept, first_));
  const StepId first = size();
  part_ = first;
  inner_.reset();
  while (producer && size() == first) {
    if (!producer(*this)) {
      producer = nullptr;
    }
  }
  if (inner_) {
    const Production* const own = inner_->production_.get();
    return {.end = size(),
            .held = own != nullptr ? own->held_at_first : inner_->size(),
            .first_start = own != nullptr ? own->needed_by.front() : 0_ps,
            .is_workload = true};
  }
  Part part{.end = size(), .held = size() - first, .first_start = detail::never<Picoseconds>};
  for (StepId id = first; id < size(); ++id) {
    const StepView step = view(id);
    if (step.after.empty()) {
      part.first_start = std::min(part.first_start,
                                  step.transfer != nullptr ? step.transfer->earliest : step.delay->earliest);
    }
    for (const Dependency& dependency : step.after) {
      part.waits_for_last = part.waits_for_last || dependency.step < first;
    }
  }
  return part;
}

RATSIM_INLINE Workload::Reader::Reader(const Workload& workload)
    : by_hand_(workload.production_ ? nullptr : &workload),
      production_(workload.production_),
      producer_(production_ ? production_->producer : nullptr),
      window_(workload.gpus()),
      size_(workload.size()) {}

RATSIM_INLINE StepId Workload::Reader::next_size() const {
  if (!production_) {
    return size_;
  }
  return production_->parts[part_].is_workload ? 0 : production_->parts[part_].held;
}

RATSIM_INLINE bool Workload::Reader::next_waits_for_last() const {
  return production_ && production_->parts[part_].waits_for_last;
}

RATSIM_INLINE std::optional<Picoseconds> Workload::Reader::next_start() const {
  const Picoseconds start = production_ ? production_->needed_by[part_] : 0_ps;
  return start < detail::never<Picoseconds> ? std::optional(start) : std::nullopt;
}

RATSIM_INLINE void Workload::Reader::read(const Visit& visit, const VisitInner& visit_inner) {
  if (production_ && window_.produce(producer_, last_part_) != production_->parts[part_++]) {
    throw InputError("a producer made other steps than the first time; it must hold its state by value");
  }
  if (window_.inner_) {
    position_ = window_.size();
    visit_inner(std::exchange(window_.inner_, nullptr));
  }
  const Workload& source = production_ ? window_ : *by_hand_;
  for (last_part_ = position_; position_ < source.size(); ++position_) {
    visit(source.view(position_));
  }
}

}  // namespace ratsim
