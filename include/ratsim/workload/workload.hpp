#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/linkage.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {

/// Accesses by `source` to a range of the destination's NPAs. From a GPU to itself, it is a local copy.
struct Transfer {
  GpuId source = 0;
  GpuId destination = 0;
  Npa npa{};
  Bytes bytes{};
  Op op = Op::store;
  TenantId tenant = 0;
  /// The earliest start, counted from the launch.
  Picoseconds earliest{};
  /// How many of the bytes are a protocol's flags or padding. They travel like the rest, but are not payload.
  Bytes flag_bytes{};

  friend constexpr bool operator==(const Transfer&, const Transfer&) = default;
};

/// Time that passes on one GPU, such as compute.
struct Delay {
  GpuId gpu = 0;
  Picoseconds duration{};
  /// The earliest start, counted from the launch.
  Picoseconds earliest{};
};

/// A step's position in its workload, from 0.
using StepId = std::uint32_t;

/// A run of this many takes about 8 GiB.
inline constexpr StepId max_steps = 1U << 25U;

enum class Milestone : std::uint8_t { delivered, complete };

/// What a step waits for.
struct Dependency {
  /// With no milestone given, work on the receiver waits for delivery and any other work for completion.
  constexpr Dependency(StepId earlier, std::optional<Milestone> milestone = std::nullopt)
      : step(earlier), until(milestone) {}

  /// The same, within one step of a kernel, so that `gpu.step_latency` is not paid.
  [[nodiscard]] constexpr Dependency immediately() const {
    Dependency copy = *this;
    copy.immediate = true;
    return copy;
  }

  StepId step;
  std::optional<Milestone> until;
  bool immediate = false;
};

/// For each GPU of a workload, what its next step has to wait for.
using Frontier = std::vector<std::vector<Dependency>>;

/// Consecutive steps that get a result of their own: a job, a call or a request.
struct Section {
  std::string name{};
  StepId first = 0;
  StepId end = 0;
};

namespace detail {

using Work = std::variant<Transfer, Delay>;

RATSIM_INLINE void check_transfer(const Transfer& transfer, GpuId gpus);

}  // namespace detail

/// The transfer graph. A step can wait only for earlier ones, so there is never a cycle.
class Workload {
 public:
  RATSIM_INLINE explicit Workload(GpuId gpus);

  RATSIM_INLINE StepId add(const Transfer& transfer, const std::vector<Dependency>& after = {});

  RATSIM_INLINE StepId add_delay(const Delay& delay, const std::vector<Dependency>& after = {});

  /// Saves time and memory if the number of steps is known.
  RATSIM_INLINE void reserve(StepId steps);

  /// Makes a section of the steps from `first` to the last so far. Sections do not overlap.
  RATSIM_INLINE void add_section(std::string name, StepId first);

  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] GpuId gpus() const { return gpus_; }
  [[nodiscard]] StepId size() const { return static_cast<StepId>(steps_.size()); }

  /// Null if the step is of another kind.
  [[nodiscard]] const Transfer* transfer(StepId step) const {
    return std::get_if<Transfer>(&steps_.at(step));
  }
  [[nodiscard]] const Delay* delay(StepId step) const { return std::get_if<Delay>(&steps_.at(step)); }

  /// Each has its milestone filled in.
  [[nodiscard]] std::span<const Dependency> dependencies(StepId step) const {
    const std::size_t end = first_dependency_.at(step + 1);
    return std::span(dependencies_).first(end).subspan(first_dependency_[step]);
  }

  /// Payload between different GPUs.
  [[nodiscard]] Bytes bytes() const { return bytes({.end = size()}); }

  [[nodiscard]] RATSIM_INLINE Bytes bytes(const Section& section) const;

 private:
  RATSIM_INLINE StepId append(const detail::Work& work, GpuId runs_on, const std::vector<Dependency>& after);

  GpuId gpus_;
  std::vector<detail::Work> steps_;
  std::vector<Dependency> dependencies_;
  std::vector<Section> sections_;
  std::vector<std::size_t> first_dependency_ = std::vector<std::size_t>(1);
};

namespace detail {

/// Copies all of `part` to the end of `whole`, each step `lead` later and as `change` leaves it.
template <class Change>
  requires std::invocable<Change&, Transfer&> && std::invocable<Change&, Delay&>
void append_steps(Workload& whole, const Workload& part, Picoseconds lead, Change&& change) {
  const StepId first = whole.size();
  const auto changed = [&](auto step) {
    step.earliest += lead;
    change(step);
    return step;
  };
  for (StepId step = 0; step < part.size(); ++step) {
    std::vector<Dependency> after(part.dependencies(step).begin(), part.dependencies(step).end());
    for (Dependency& dependency : after) {
      dependency.step += first;
    }
    if (const Transfer* transfer = part.transfer(step)) {
      whole.add(changed(*transfer), after);
    } else {
      whole.add_delay(changed(*part.delay(step)), after);
    }
  }
}

}  // namespace detail
}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/workload-inl.hpp"
#endif
