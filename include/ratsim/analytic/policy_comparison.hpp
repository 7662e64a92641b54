#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"

namespace ratsim {

/// One policy at one size, summed over the tables.
struct PolicyResult {
  std::string policy{};
  std::uint32_t entries = 0;
  std::uint32_t ways = 0;
  std::uint64_t accesses = 0;
  /// Misses on a page's first access; those that a fully associative LRU table of this size has too; the
  /// rest.
  std::uint64_t compulsory = 0;
  std::uint64_t capacity = 0;
  std::uint64_t conflict = 0;
  /// Misses beyond those of Belady's rule in the same sets.
  std::uint64_t above_belady = 0;
  /// The policy's own state in one table; empty if it does not say.
  std::optional<std::uint64_t> storage_bits{};

  [[nodiscard]] std::uint64_t misses() const { return compulsory + capacity + conflict; }
};

/// The misses of a fully associative LRU table of every size.
struct MissCurve {
  /// From no entries up to the size beyond which nothing changes.
  std::vector<std::uint64_t> by_entries = std::vector<std::uint64_t>(1);

  [[nodiscard]] std::uint64_t accesses() const { return by_entries.front(); }
  [[nodiscard]] std::uint64_t misses(std::size_t entries) const {
    return by_entries[std::min(entries, by_entries.size() - 1)];
  }
};

struct PolicyComparison {
  Config config{};
  std::size_t tables = 0;
  /// By size, and then with Belady's bound last.
  std::vector<PolicyResult> results{};
  MissCurve lru_curve{};
  /// Why a policy was left out at some size.
  std::vector<std::string> notes{};
};

}  // namespace ratsim
