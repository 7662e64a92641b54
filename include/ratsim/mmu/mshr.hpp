#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "ratsim/core/access.hpp"
#include "ratsim/core/config.hpp"
#include "ratsim/core/counters.hpp"
#include "ratsim/core/detail/block.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/core/setup.hpp"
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

  [[nodiscard]] bool open(const Access& /*access*/) {
    const bool has_room = free_ > 0;
    free_ -= has_room ? 1U : 0U;
    return has_room;
  }
  [[nodiscard]] bool merge(const Access& /*access*/, std::uint32_t targets) const {
    return targets < most_targets_;
  }
  void release(const Access& /*opener*/, std::uint32_t /*targets*/) { ++free_; }

 private:
  std::uint32_t free_;
  std::uint32_t most_targets_;
};

/// Miss status holding registers: which pages are on their way, and how many requests wait for each. A
/// register's number stays taken after its release, until it is recycled.
template <std::copyable Policy = MshrLimits>
class MshrFile {
 public:
  struct Place {
    MshrResult result = MshrResult::no_register;
    std::uint32_t number = detail::no_slot;
    /// How many came before in that register.
    std::uint32_t rank = 0;
  };

  explicit MshrFile(Policy policy) : policy_(std::move(policy)) {}

  [[nodiscard]] bool empty() const { return open_ == 0; }
  /// Registers in use.
  [[nodiscard]] std::size_t size() const { return open_; }

  /// The page's register, if it has one.
  [[nodiscard]] std::optional<std::uint32_t> find(PageKey page) const {
    const std::uint32_t number = search(page);
    return number == detail::no_slot ? std::nullopt : std::optional(number);
  }
  [[nodiscard]] bool contains(PageKey page) const { return search(page) != detail::no_slot; }

  /// A refusal changes nothing.
  [[gnu::always_inline]] Place hold(PageKey page, const Access& access) {
    if (const std::uint32_t number = search(page); number != detail::no_slot) {
      std::uint32_t& targets = registers_[number].targets;
      return policy_.merge(access, targets) ? Place{MshrResult::merged, number, targets++}
                                            : Place{MshrResult::page_full};
    }
    if (!policy_.open(access)) [[unlikely]] {
      check_refusal();
      return {};
    }
    if (spare_ == detail::no_slot || 4 * std::size_t{open_} >= heads_.size()) [[unlikely]] {
      grow();
    }
    ++open_;
    const std::uint32_t number = std::exchange(spare_, registers_[spare_].next);
    registers_[number] = {page, std::exchange(heads_[bucket_of(page)], number), 1};
    return {MshrResult::opened, number};
  }

  /// It must be open. Returns how many waited.
  std::uint32_t release(std::uint32_t number, const Access& opener) {
    const Register& freed = registers_[number];
    std::uint32_t* link = &heads_[bucket_of(freed.page)];
    while (*link != number) [[unlikely]] {
      link = &registers_[*link].next;
    }
    *link = freed.next;
    --open_;
    policy_.release(opener, freed.targets);
    return freed.targets;
  }

  void recycle(std::uint32_t number) { registers_[number].next = std::exchange(spare_, number); }

  /// Brings the file into the processor's cache, ahead of a batch.
  void prefetch() const {
    detail::prefetch_all<std::uint32_t>(heads_);
    detail::prefetch_all<Register>(registers_);
  }

  void report(Counters& counters) const { report_counters(policy_, counters); }

 private:
  struct Register {
    PageKey page{};
    /// In its hash chain, or among the spare ones.
    std::uint32_t next = detail::no_slot;
    std::uint32_t targets = 0;
  };

  [[nodiscard]] std::size_t bucket_of(PageKey page) const { return detail::hash_of(page) >> shift_; }

  [[nodiscard]] std::uint32_t search(PageKey page) const {
    std::uint32_t number = heads_[bucket_of(page)];
    while (number != detail::no_slot && registers_[number].page != page) [[unlikely]] {
      number = registers_[number].next;
    }
    return number;
  }

  [[gnu::noinline]] void check_refusal() const {
    if (empty()) {
      throw InputError("an MSHR policy refused a miss while no register was open");
    }
  }

  /// The hash stays sparse, so that nearly every search reads one register.
  [[gnu::noinline]] void grow() {
    if (spare_ == detail::no_slot) {
      spare_ = static_cast<std::uint32_t>(registers_.size());
      registers_.emplace_back();
    }
    if (4 * std::size_t{open_} >= heads_.size()) {
      --shift_;
      for (std::uint32_t number : std::exchange(heads_, std::vector(2 * heads_.size(), detail::no_slot))) {
        while (number != detail::no_slot) {
          Register& moved = registers_[number];
          number = std::exchange(moved.next, std::exchange(heads_[bucket_of(moved.page)], number));
        }
      }
    }
  }

  Policy policy_;
  std::uint32_t open_ = 0;
  std::uint32_t spare_ = detail::no_slot;
  unsigned shift_ = 60;
  std::vector<std::uint32_t> heads_ = std::vector<std::uint32_t>(16, detail::no_slot);
  std::vector<Register> registers_;
};

/// An `MshrFile` that also keeps the targets that wait.
template <std::semiregular Target, MshrPolicy Policy = MshrLimits>
class Mshr {
 public:
  /// The targets of a released register, oldest first. They keep their storage until each is popped.
  struct Waiters {
    std::uint32_t first = detail::no_slot;
    std::uint32_t count = 0;

    [[nodiscard]] bool empty() const { return count == 0; }
    [[nodiscard]] std::uint32_t size() const { return count; }
  };

  explicit Mshr(const MshrSpec& spec) : file_(Policy(spec)) {}
  Mshr(const MshrSpec& spec, Setup& setup) : file_(make_part<Policy>(setup, spec)) {}

  [[nodiscard]] bool empty() const { return file_.empty(); }
  [[nodiscard]] std::size_t size() const { return file_.size(); }
  [[nodiscard]] bool contains(PageKey page) const { return file_.contains(page); }

  /// A refusal changes nothing.
  [[gnu::always_inline]] MshrResult hold(PageKey page, const Target& target, const Access& access = {}) {
    const auto [result, number, rank] = file_.hold(page, access);
    if (number != detail::no_slot) {
      if (number >= lists_.size()) [[unlikely]] {
        lists_.resize(number + 1);
      }
      const std::uint32_t node = nodes_.take();
      nodes_[node].target = target;
      (rank == 0 ? lists_[number].first : nodes_[lists_[number].last].next) = node;
      lists_[number].last = node;
    }
    return result;
  }

  /// Frees the page's register at once. No register gives no waiters.
  [[nodiscard]] Waiters release(PageKey page, const Access& opener = {}) {
    const std::optional<std::uint32_t> number = file_.find(page);
    if (!number) {
      return {};
    }
    const Waiters waiters{lists_[*number].first, file_.release(*number, opener)};
    file_.recycle(*number);
    return waiters;
  }

  // For these two, `waiters` must not be empty.
  [[nodiscard]] const Target& front(const Waiters& waiters) const { return nodes_[waiters.first].target; }
  void pop(Waiters& waiters) {
    nodes_.remove(waiters.first);
    waiters = {nodes_[waiters.first].next, waiters.count - 1};
  }

  void report(Counters& counters) const { file_.report(counters); }

 private:
  struct List {
    std::uint32_t first;
    std::uint32_t last;
  };
  struct Node {
    Target target{};
    std::uint32_t next = detail::no_slot;
  };

  MshrFile<Policy> file_;
  std::vector<List> lists_;  // by register
  detail::Pool<Node> nodes_;
};

}  // namespace ratsim
