#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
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
  Via via = Via::any;

  [[nodiscard]] constexpr bool in_switch() const { return via >= Via::multicast; }
  /// A multicast reaches even its own source through the switch.
  [[nodiscard]] constexpr bool leaves_gpu() const { return source != destination || in_switch(); }
  /// The destination that decides its station and its turn. A multicast has several, so its source stands in.
  [[nodiscard]] constexpr GpuId routed_to() const { return in_switch() ? source : destination; }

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

/// The most steps that are held in memory at once, and the most that a producer may make in all.
inline constexpr StepId max_steps = 1U << 25U;
inline constexpr StepId max_produced_steps = 1U << 31U;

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
  /// Payload between different GPUs.
  Bytes bytes{};
};

/// What a workload stands for in a language model. Either can be a fraction, if layers are left out.
struct TokenCount {
  double tokens = 0;
  /// Through the whole model, one after the other.
  double passes = 0;
  /// That one GPU spends computing, on average.
  Picoseconds compute{};

  TokenCount& operator+=(const TokenCount& other) {
    return *this = {tokens + other.tokens, passes + other.passes, compute + other.compute};
  }

  friend bool operator==(const TokenCount&, const TokenCount&) = default;
};

/// One step, while a workload is read in order. Either `transfer` or `delay` is null.
struct StepView {
  StepId id = 0;
  const Transfer* transfer = nullptr;
  const Delay* delay = nullptr;
  /// Each has its milestone filled in.
  std::span<const Dependency> after{};
};

namespace detail {

using Work = std::variant<Transfer, Delay>;

RATSIM_INLINE void check_transfer(const Transfer& transfer, GpuId gpus);

/// Refuses a count of steps before any is made.
RATSIM_INLINE void check_step_count(double steps, StepId limit = max_steps);

}  // namespace detail

/// The transfer graph. A step can wait only for earlier ones, so there is never a cycle.
class Workload {
 public:
  /// Adds the next part of a graph to the workload that it is given, and returns whether more follow. A step
  /// may wait for those of its own part and of the part before. Every copy must make the same steps.
  using Producer = std::function<bool(Workload&)>;
  using Visit = std::function<void(const StepView&)>;
  using VisitInner = std::function<void(const std::shared_ptr<const Workload>&)>;
  class Reader;

  RATSIM_INLINE explicit Workload(GpuId gpus);

  /// Keeps no steps: a copy of `producer` makes them part by part, once now and again for each reader.
  RATSIM_INLINE Workload(GpuId gpus, Producer producer);

  RATSIM_INLINE StepId add(const Transfer& transfer, const std::vector<Dependency>& after = {});

  /// One step for each of `members`, in place of the transfer's destination, and returns the first. The
  /// source sends each request once, and the switch copies it and combines the answers. So a load is a
  /// reduction.
  RATSIM_INLINE StepId add_multicast(Transfer transfer, std::span<const GpuId> members,
                                     const std::vector<Dependency>& after = {});

  RATSIM_INLINE StepId add_delay(const Delay& delay, const std::vector<Dependency>& after = {});

  /// Adds all steps of `inner`, but not its sections or tokens. In a producer this is a whole part, for which
  /// no step can wait. The pod then takes the parts of `inner` as it needs them, apart from all others.
  RATSIM_INLINE void add_workload(std::shared_ptr<const Workload> inner);

  /// Saves time and memory if the number of steps is known.
  RATSIM_INLINE void reserve(StepId steps);

  /// Makes a section of the steps from `first` to the last so far. Sections do not overlap.
  RATSIM_INLINE void add_section(std::string name, StepId first);

  /// Adds to `tokens()`. A run then gives its tokens a second.
  RATSIM_INLINE void count_tokens(const TokenCount& more);

  [[nodiscard]] TokenCount tokens() const { return tokens_; }
  [[nodiscard]] const std::vector<Section>& sections() const { return sections_; }
  [[nodiscard]] GpuId gpus() const { return gpus_; }
  [[nodiscard]] StepId size() const { return size_; }
  /// Payload between different GPUs.
  [[nodiscard]] Bytes bytes() const { return bytes_; }
  /// The first of the transfers that reach the highest NPA.
  [[nodiscard]] const Transfer& furthest() const { return furthest_; }

  [[nodiscard]] bool is_produced() const { return production_ != nullptr; }

  RATSIM_INLINE void for_each_step(const Visit& visit) const;

  /// The workload with all its steps in memory, which the three calls below need, as does adding to it.
  /// Throws InputError past `max_steps`.
  [[nodiscard]] const Workload& stored() const { return production_ ? produced() : *this; }

  /// Null if the step is of another kind.
  [[nodiscard]] const Transfer* transfer(StepId step) const { return stored().view(step).transfer; }
  [[nodiscard]] const Delay* delay(StepId step) const { return stored().view(step).delay; }
  /// Each has its milestone filled in.
  [[nodiscard]] std::span<const Dependency> dependencies(StepId step) const {
    return stored().view(step).after;
  }

 private:
  /// What the first pass of a producer has shown of one part.
  struct Part {
    StepId end = 0;
    /// How many steps come into memory at its `first_start`.
    StepId held = 0;
    /// The earliest start of its steps that wait for no other.
    Picoseconds first_start{};
    bool waits_for_last = false;
    bool is_workload = false;

    friend bool operator==(const Part&, const Part&) = default;
  };
  struct Production;

  [[nodiscard]] StepView view(StepId step) const {
    const std::size_t at = step - first_;
    const detail::Work& work = steps_.at(at);
    return {step, std::get_if<Transfer>(&work), std::get_if<Delay>(&work),
            std::span(dependencies_).first(first_dependency_[at + 1]).subspan(first_dependency_[at])};
  }

  [[nodiscard]] RATSIM_INLINE const Workload& produced() const;
  RATSIM_INLINE void take_over_steps();
  RATSIM_INLINE void visit_steps(StepId offset, const Visit& visit) const;
  RATSIM_INLINE void note_reach(const Transfer& transfer);
  RATSIM_INLINE void forget_before(StepId kept);
  RATSIM_INLINE void check_multicast(const Transfer& transfer, const std::vector<Dependency>& after);
  RATSIM_INLINE StepId append(const detail::Work& work, GpuId runs_on, const std::vector<Dependency>& after);
  /// Has the next part that is not empty added, and forgets the steps before `kept`.
  RATSIM_INLINE Part produce(Producer& producer, StepId kept);

  GpuId gpus_;
  StepId size_ = 0;
  Bytes bytes_{};
  Transfer furthest_{};
  TokenCount tokens_{};
  std::vector<Section> sections_;
  std::shared_ptr<Production> production_;
  std::vector<bool> reached_;  // by the last multicast
  // The steps from `first_` on. Only the workload that a producer is given has forgotten any.
  StepId first_ = 0;
  std::vector<detail::Work> steps_;
  std::vector<Dependency> dependencies_;
  std::vector<std::size_t> first_dependency_ = std::vector<std::size_t>(1);
  // While a producer adds a part: its first step, and the workload that it is, if any.
  std::optional<StepId> part_;
  std::shared_ptr<const Workload> inner_;
};

/// Goes through a workload part by part. One that was built by hand is a single part, and must last until
/// that has been read.
class Workload::Reader {
 public:
  RATSIM_INLINE explicit Reader(const Workload& workload);

  [[nodiscard]] bool done() const { return position_ == size_; }
  /// The first step of the next part.
  [[nodiscard]] StepId position() const { return position_; }

  // These three are about the next part, so there must be one.
  /// Zero for an inner workload.
  [[nodiscard]] RATSIM_INLINE StepId next_size() const;
  [[nodiscard]] RATSIM_INLINE bool next_waits_for_last() const;
  /// No step from there on starts sooner after the launch, unless it waits for another.
  [[nodiscard]] RATSIM_INLINE std::optional<Picoseconds> next_start() const;

  /// A part is either steps or an inner workload, whose own steps are numbered from 0.
  RATSIM_INLINE void read(const Visit& visit, const VisitInner& visit_inner);

 private:
  const Workload* by_hand_;
  std::shared_ptr<const Production> production_;
  Producer producer_;
  Workload window_;
  std::size_t part_ = 0;
  StepId last_part_ = 0;
  StepId position_ = 0;
  StepId size_;
};

}  // namespace ratsim

#ifndef RATSIM_COMPILED
#include "ratsim/workload/workload-inl.hpp"
#endif
