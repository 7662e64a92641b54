#pragma once

#include <bit>
#include <concepts>
#include <cstdint>
#include <optional>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/min_heap.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/core/scope.hpp"
#include "ratsim/mechanism/walk_order.hpp"
#include "ratsim/table/table.hpp"

namespace ratsim::detail {

struct Guess {
  Cycles due;
  std::uint64_t order;
  WalkRequest walk;
  Cycles walk_started;
  Spa spa;

  [[nodiscard]] bool before(const Guess& other) const {
    return due != other.due ? due < other.due : order < other.order;
  }
};

/// Guesses that a page lies as far from its frame as the last one of its region did.
class Speculation {
 public:
  explicit Speculation(const Config& config)
      : region_(config.speculation.region),
        window_(checked_cycles("speculation.window", config.speculation.window, checked_clock(config))),
        penalty_(checked_cycles("speculation.penalty", config.speculation.penalty, checked_clock(config))) {
    if (config.speculation.entries == 0) {
      return;
    }
    if (!std::has_single_bit(region_.count()) || region_ < config.mmu.page_size) {
      throw ConfigError(
          "speculation.region",
          fmt::format("must be a power of two, and at least a page, not {}", to_string(region_)));
    }
    offsets_.emplace(
        TableSpec{.entries = checked_count("speculation.entries", config.speculation.entries, 4096),
                  .name = "speculation"});
  }

  [[nodiscard]] Cycles penalty() const { return penalty_; }
  [[nodiscard]] Cycles next_due() const { return guesses_.empty() ? never<Cycles> : guesses_.top().due; }

  [[nodiscard]] Guess take() {
    const Guess first = guesses_.top();
    guesses_.pop();
    return first;
  }

  void on_walk_started(const WalkRequest& walk, Cycles now, Cycles ends) {
    const std::uint64_t* offset = offsets_ ? offsets_->lookup(region_of(walk)) : nullptr;
    if (const Cycles due = later(now + 1_cycles, ends - window_); offset != nullptr && due < ends) {
      guesses_.push({due, made_++, walk, now, Spa(walk.npa.value() + *offset)});
    }
  }

  void learn(const WalkRequest& walk, const Translation& found) {
    if (offsets_) {
      offsets_->fill(region_of(walk), found.spa.value() - found.npa.value());
    }
  }

  void invalidate(const Scope& scope) {
    if (offsets_) {
      offsets_->invalidate_if([&](PageKey key, std::uint64_t /*offset*/) {
        return scope.overlaps(key.tenant(), Npa{} + region_ * key.page().count(), region_);
      });
    }
  }

 private:
  [[nodiscard]] PageKey region_of(const WalkRequest& walk) const {
    return PageKey(PageNumber((walk.npa - Npa{}) / region_), walk.tenant);
  }

  Bytes region_;
  Cycles window_;
  Cycles penalty_;
  std::optional<Table<std::uint64_t>> offsets_;
  MinHeap<Guess> guesses_;
  std::uint64_t made_ = 0;
};

}  // namespace ratsim::detail
