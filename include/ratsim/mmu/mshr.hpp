#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/access.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/counters.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/core/setup.hpp"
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

namespace detail {

template <class T>
concept IsBuiltFromMshrSpec = BuiltFrom<T, MshrSpec>;
template <class T>
concept HasOpenOfAccessReturningBool = requires(T& policy, const Access& access) {
  { policy.open(access) } -> std::same_as<bool>;
};
template <class T>
concept HasMergeOfAccessAndTargetsReturningBool = requires(T& policy, const Access& access) {
  { policy.merge(access, std::uint32_t{1}) } -> std::same_as<bool>;
};
template <class T>
concept HasReleaseOfAccessAndTargets =
    requires(T& policy, const Access& opener) { policy.release(opener, std::uint32_t{1}); };

}  // namespace detail

/// The organisation of an MSHR file: which misses it has room for. `open` and `merge` take the room and
/// return true, or change nothing. A miss that is refused is offered again after the next `release`, so an
/// empty file must take any.
template <class T>
concept MshrPolicy =
    std::copyable<T> && detail::IsBuiltFromMshrSpec<T> && detail::HasOpenOfAccessReturningBool<T> &&
    detail::HasMergeOfAccessAndTargetsReturningBool<T> && detail::HasReleaseOfAccessAndTargets<T>;

/// So many registers, of so many targets each.
class MshrLimits {
 public:
  explicit MshrLimits(const MshrSpec& spec)
      : free_(spec.registers), most_targets_(spec.targets.value_or(UINT32_MAX)) {}

  [[nodiscard]] bool open(const Access& /*access*/) { return free_ > 0 && free_-- > 0; }
  [[nodiscard]] bool merge(const Access& /*access*/, std::uint32_t targets) const {
    return targets < most_targets_;
  }
  void release(const Access& /*opener*/, std::uint32_t /*targets*/) { ++free_; }

 private:
  std::uint32_t free_;
  std::uint32_t most_targets_;
};

/// Miss status holding registers: for each page on its way, the targets that wait for it.
template <std::semiregular Target, std::copyable Policy = MshrLimits>
class Mshr {
 public:
  /// The targets of a register, oldest first. Once it is released, they keep their storage until each is
  /// popped.
  struct Waiters {
    std::uint32_t first = detail::no_slot;
    std::uint32_t last = detail::no_slot;
    std::uint32_t count = 0;

    [[nodiscard]] bool empty() const { return count == 0; }
    [[nodiscard]] std::uint32_t size() const { return count; }
  };

  explicit Mshr(const MshrSpec& spec) : policy_(spec) {}
  Mshr(std::in_place_t /*tag*/, Policy policy) : policy_(std::move(policy)) {}

  [[nodiscard]] bool empty() const { return size() == 0; }
  /// Registers in use.
  [[nodiscard]] std::size_t size() const { return registers_.size(); }
  [[nodiscard]] bool contains(PageKey page) const { return index_.find(page) != detail::no_slot; }

  /// A refusal changes nothing.
  MshrResult hold(PageKey page, const Target& target, const Access& access = {}) {
    if (const std::uint32_t open = index_.find(page); open != detail::no_slot) {
      Waiters& held = registers_[open];
      if (!policy_.merge(access, held.count)) {
        return MshrResult::page_full;
      }
      const std::uint32_t node = store(target);
      nodes_[std::exchange(held.last, node)].next = node;
      ++held.count;
      return MshrResult::merged;
    }
    if (!policy_.open(access)) {
      return empty() ? throw InputError("an MSHR policy refused a miss while no register was open")
                     : MshrResult::no_register;
    }
    const std::uint32_t node = store(target);
    index_.insert(page, registers_.add({.first = node, .last = node, .count = 1}));
    return MshrResult::opened;
  }

  /// Those of an open register, to look through with `front` and `skip`. No register gives no waiters.
  [[nodiscard]] Waiters waiters(PageKey page) const {
    const std::uint32_t open = index_.find(page);
    return open == detail::no_slot ? Waiters{} : registers_[open];
  }

  /// Frees the page's register at once.
  [[nodiscard]] Waiters release(PageKey page, const Access& opener = {}) {
    const std::uint32_t open = index_.find(page);
    if (open == detail::no_slot) {
      return {};
    }
    policy_.release(opener, registers_[open].count);
    registers_.remove(open);
    index_.erase(page);
    return registers_[open];
  }

  // For these three, `waiters` must not be empty.

  [[nodiscard]] const Target& front(const Waiters& waiters) const { return nodes_[waiters.first].target; }
  [[nodiscard]] Target& front(const Waiters& waiters) { return nodes_[waiters.first].target; }

  void skip(Waiters& waiters) const {
    waiters.first = nodes_[waiters.first].next;
    --waiters.count;
  }

  void pop(Waiters& waiters) {
    const std::uint32_t node = waiters.first;
    skip(waiters);
    nodes_[node].next = std::exchange(spare_, node);
  }

  /// Gives back the memory of a burst. No register may be in use, and no waiter left.
  void trim() {
    nodes_ = std::vector<Node>();
    spare_ = detail::no_slot;
  }

  void report(Counters& counters) const { report_counters(policy_, counters); }

 private:
  struct Node {
    Target target{};
    std::uint32_t next = detail::no_slot;
  };

  std::uint32_t store(const Target& target) {
    if (spare_ == detail::no_slot) [[unlikely]] {
      spare_ = static_cast<std::uint32_t>(nodes_.size());
      nodes_.emplace_back();
    }
    nodes_[spare_].target = target;
    return std::exchange(spare_, nodes_[spare_].next);
  }

  Policy policy_;
  detail::KeyIndex index_;
  detail::Pool<Waiters> registers_;
  std::vector<Node> nodes_;
  std::uint32_t spare_ = detail::no_slot;
};

}  // namespace ratsim
