#pragma once

#include <optional>
#include <span>

#include "ratsim/core/detail/cloned.hpp"
#include "ratsim/mmu/level.hpp"

namespace ratsim::detail {

/// A `Level` of any type. The calls that may change its next event return that, to save a second call.
struct AnyLevel {
  virtual ~AnyLevel() = default;
  virtual Cycles request(std::span<const Miss> misses, LevelPort& port) = 0;
  virtual Cycles fill(const Fill& fill, LevelPort& port) = 0;
  virtual Cycles step(LevelPort& port) = 0;
  virtual Cycles on_walk_started(const Miss& miss, Cycles ends, LevelPort& port) = 0;
  virtual Cycles invalidate(const Scope& scope) = 0;
  virtual std::optional<Translation> look_aside(const Access& access, LevelPort& port) = 0;
  virtual std::optional<Cycles> look_aside_from(const Access& access) = 0;
  [[nodiscard]] virtual bool wants(const Miss& miss) const = 0;
  virtual void report(Counters& counters) const = 0;

  bool early = false;
  bool stands_beside = false;
  bool hears_walks = false;
  Cycles least_latency{};
};

template <Level Part>
class ErasedLevel final : public AnyLevel {
 public:
  explicit ErasedLevel(Setup& setup) : part_(make_part<Part>(setup)) {
    early = requires { requires Part::takes_misses_early; };
    stands_beside = HasLookAsideAndLookAsideFrom<Part>;
    hears_walks = HasOnWalkStartedOfMissAndCycleAndPort<Part>;
    if constexpr (requires { part_.least_latency(); }) {
      least_latency = part_.least_latency();
    }
  }

  Cycles request(std::span<const Miss> misses, LevelPort& port) override {
    for (const Miss& miss : misses) {
      part_.request(miss, port);
    }
    return next_event();
  }
  Cycles fill(const Fill& fill, LevelPort& port) override {
    if constexpr (HasFillOfFillAndPort<Part>) {
      part_.fill(fill, port);
    } else {
      port.answer(fill);
    }
    return next_event();
  }
  Cycles step(LevelPort& port) override {
    if constexpr (HasStepOfPortAndConstNextEvent<Part>) {
      part_.step(port);
    }
    return next_event();
  }
  Cycles on_walk_started(const Miss& miss, Cycles ends, LevelPort& port) override {
    if constexpr (HasOnWalkStartedOfMissAndCycleAndPort<Part>) {
      part_.on_walk_started(miss, ends, port);
    }
    return next_event();
  }
  Cycles invalidate(const Scope& scope) override {
    part_.invalidate(scope);
    return next_event();
  }
  std::optional<Translation> look_aside(const Access& access, LevelPort& port) override {
    if constexpr (HasLookAsideAndLookAsideFrom<Part>) {
      return part_.look_aside(access, port);
    }
    return std::nullopt;
  }
  std::optional<Cycles> look_aside_from(const Access& access) override {
    if constexpr (HasLookAsideAndLookAsideFrom<Part>) {
      return part_.look_aside_from(access);
    }
    return std::nullopt;
  }
  [[nodiscard]] bool wants(const Miss& miss) const override {
    if constexpr (HasConstWantsOfMissReturningBool<Part>) {
      return part_.wants(miss);
    }
    return true;
  }
  void report(Counters& counters) const override { report_counters(part_, counters); }

 private:
  [[nodiscard]] Cycles next_event() const {
    if constexpr (HasStepOfPortAndConstNextEvent<Part>) {
      return part_.next_event().value_or(never<Cycles>);
    }
    return never<Cycles>;
  }

  Part part_;
};

}  // namespace ratsim::detail
