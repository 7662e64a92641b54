#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <optional>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/table/detail/key_index.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim {

struct MshrSpec {
  std::uint32_t registers = 1;
  /// How many targets one register holds, the first included.
  std::optional<std::uint32_t> targets = unlimited;
};

enum class MshrResult : std::uint8_t {
  opened,       ///< The first miss on its page: the caller must fetch the page.
  merged,       ///< The page was already on its way.
  page_full,    ///< Refused: the page's register holds all the targets that it can.
  no_register,  ///< Refused: every register is taken by another page.
};

/// Miss status holding registers: for each page on its way, the targets that wait for it.
template <std::semiregular Target>
class Mshr {
 public:
  /// The targets of a released register, oldest first. They keep their storage until each is popped.
  class Waiters {
   public:
    [[nodiscard]] bool empty() const { return first_ == detail::no_slot; }
    /// As they were released.
    [[nodiscard]] std::uint32_t size() const { return size_; }

   private:
    friend Mshr;
    std::uint32_t first_ = detail::no_slot;
    std::uint32_t size_ = 0;
  };

  explicit Mshr(const MshrSpec& spec)
      : most_registers_(spec.registers),
        most_targets_(spec.targets.value_or(std::numeric_limits<std::uint32_t>::max())) {}

  [[nodiscard]] bool empty() const { return size() == 0; }
  /// Registers in use.
  [[nodiscard]] std::size_t size() const { return registers_.size(); }
  [[nodiscard]] bool contains(PageKey page) const { return index_.find(page) != detail::no_slot; }

  /// A refusal changes nothing.
  MshrResult hold(PageKey page, const Target& target) {
    if (const std::uint32_t open = index_.find(page); open != detail::no_slot) {
      Register& held = registers_[open];
      if (held.count >= most_targets_) {
        return MshrResult::page_full;
      }
      const std::uint32_t node = store(target);
      nodes_[held.last].next = node;
      held.last = node;
      ++held.count;
      return MshrResult::merged;
    }
    if (size() >= most_registers_) {
      return MshrResult::no_register;
    }
    const std::uint32_t node = store(target);
    index_.insert(page, registers_.add({.first = node, .last = node, .count = 1}));
    return MshrResult::opened;
  }

  /// Frees the page's register at once. No register gives no waiters.
  [[nodiscard]] Waiters release(PageKey page) {
    Waiters waiters;
    if (const std::uint32_t open = index_.find(page); open != detail::no_slot) {
      waiters.first_ = registers_[open].first;
      waiters.size_ = registers_[open].count;
      registers_.remove(open);
      index_.erase(page);
    }
    return waiters;
  }

  /// `waiters` must not be empty.
  [[nodiscard]] const Target& front(const Waiters& waiters) const { return nodes_[waiters.first_].target; }

  /// `waiters` must not be empty.
  void pop(Waiters& waiters) {
    const std::uint32_t node = waiters.first_;
    waiters.first_ = nodes_[node].next;
    nodes_[node].next = spare_;
    spare_ = node;
  }

  /// Gives back the memory of a burst. No register may be in use, and no waiter left.
  void trim() {
    nodes_ = std::vector<Node>();
    spare_ = detail::no_slot;
  }

 private:
  struct Register {
    std::uint32_t first;
    std::uint32_t last;
    std::uint32_t count;
  };
  struct Node {
    Target target{};
    std::uint32_t next = detail::no_slot;
  };

  std::uint32_t store(const Target& target) {
    if (spare_ == detail::no_slot) {
      nodes_.push_back({.target = target});
      return static_cast<std::uint32_t>(nodes_.size() - 1);
    }
    const std::uint32_t node = spare_;
    spare_ = nodes_[node].next;
    nodes_[node] = {.target = target};
    return node;
  }

  std::uint32_t most_registers_;
  std::uint32_t most_targets_;
  detail::KeyIndex index_;
  detail::Pool<Register> registers_;
  std::vector<Node> nodes_;
  std::uint32_t spare_ = detail::no_slot;
};

}  // namespace ratsim
