#pragma once

#include <fmt/format.h>

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "ratsim/analytic/access_log.hpp"
#include "ratsim/analytic/detail/reuse.hpp"
#include "ratsim/analytic/policy_comparison.hpp"
#include "ratsim/table/table.hpp"

namespace ratsim {

struct CompareOptions {
  std::vector<std::uint32_t> entries = std::vector<std::uint32_t>({32, 512});
  std::optional<std::uint32_t> ways = fully_associative;
  std::string index = "modulo";
  /// Is told the fraction done. It may throw to abandon the comparison.
  std::function<void(double)> on_progress{};
};

namespace detail {

/// A policy at one size, and how to count its misses over one table's accesses.
struct Contestant {
  PolicyResult result;
  std::function<void(std::span<const PageKey>, const Reuse&, PolicyResult&)> count;
};

inline void classify_miss(std::uint32_t distance, PolicyResult& result) {
  if (distance == Reuse::none) {
    ++result.compulsory;
  } else {
    ++(distance >= result.entries ? result.capacity : result.conflict);
  }
}

template <ReplacementPolicy Replacement>
[[nodiscard]] Contestant contestant(const TableSpec& spec) {
  static_assert(!SeesAccesses<Replacement>,
                "the untimed comparison has no Access to show a policy; use replay or sweep for this one");
  const Geometry geometry = geometry_of(spec);
  PolicyResult result{
      .policy = running_policy<Replacement>(spec), .entries = spec.entries, .ways = geometry.ways};
  const Config usual;
  Setup setup(usual);
  [[maybe_unused]] const auto sample = make_replacement<Replacement>(spec, setup);
  if constexpr (requires { sample.storage_bits(geometry); }) {
    result.storage_bits = sample.storage_bits(geometry);
  }
  return {result, [spec](std::span<const PageKey> pages, const Reuse& reuse, PolicyResult& counts) {
            Table<std::monostate, Replacement> table(spec);
            for (std::size_t now = 0; now < pages.size(); ++now) {
              if (!table.access(pages[now])) {
                classify_miss(reuse.distance[now], counts);
              }
            }
          }};
}

[[nodiscard]] inline Contestant belady(const TableSpec& spec) {
  return {
      {.policy = "belady", .entries = spec.entries, .ways = geometry_of(spec).ways},
      [blank = BeladyTable(spec)](std::span<const PageKey> pages, const Reuse& reuse, PolicyResult& counts) {
        BeladyTable table = blank;
        for (std::uint32_t now = 0; now < pages.size(); ++now) {
          if (!table.access(pages[now], now, reuse.next[now])) {
            classify_miss(reuse.distance[now], counts);
          }
        }
      }};
}

/// A policy that refuses the geometry is left out, with a note.
template <ReplacementPolicy Replacement>
void enter(const TableSpec& spec, std::vector<Contestant>& field, std::vector<std::string>& notes) {
  try {
    field.push_back(contestant<Replacement>(spec));
  } catch (const ConfigError& error) {
    const std::string_view message = error.what();
    notes.push_back(
        fmt::format("left out at {} entries:{}", spec.entries, message.substr(message.find(':') + 1)));
  }
}

inline void run_contest(const AccessLog& log, std::vector<Contestant> field, PolicyComparison& comparison,
                        const std::function<void(double)>& on_progress) {
  std::size_t rounds = 0;
  std::uint64_t accesses = 0;
  std::vector<std::uint64_t> at_distance;
  for (const auto& [table, pages] : log.tables()) {
    const Reuse reuse(pages);
    accesses += pages.size();
    for (const std::uint32_t distance : reuse.distance) {
      if (distance != Reuse::none) {
        at_distance.resize(std::max(at_distance.size(), std::size_t{distance} + 1));
        ++at_distance[distance];
      }
    }
    for (Contestant& one : field) {
      one.count(pages, reuse, one.result);
      if (on_progress) {
        on_progress(ratio(++rounds, field.size() * log.tables().size()));
      }
    }
  }
  std::vector<std::uint64_t>& curve = comparison.lru_curve.by_entries = {accesses};
  for (const std::uint64_t hits : at_distance) {
    curve.push_back(curve.back() - hits);
  }
  for (const Contestant& one : field) {
    // The bound is the last of its size.
    const auto bound = std::ranges::find_if(field.rbegin(), field.rend(), [&](const Contestant& other) {
      return other.result.entries == one.result.entries;
    });
    PolicyResult& result = comparison.results.emplace_back(one.result);
    result.accesses = accesses;
    result.above_belady = result.misses() - bound->result.misses();
  }
}

/// Adds the user's policies at one size.
using EnterOwn = void (*)(const TableSpec&, std::vector<Contestant>&, std::vector<std::string>& notes);

[[nodiscard]] inline PolicyComparison compare_with(const AccessLog& log, const CompareOptions& options,
                                                   EnterOwn enter_own) {
  PolicyComparison comparison{.config = log.config(), .tables = log.tables().size()};
  std::vector<Contestant> field;
  for (const std::uint32_t entries : options.entries) {
    TableSpec spec{
        .entries = entries, .ways = options.ways, .index = options.index, .seed = log.config().mmu.seed};
    const Contestant bound = belady(spec);
    for (const std::string_view name : NamedReplacement::names()) {
      spec.policy = name;
      enter<NamedReplacement>(spec, field, comparison.notes);
    }
    spec.policy = TableSpec{}.policy;
    enter_own(spec, field, comparison.notes);
    field.push_back(bound);
  }
  run_contest(log, std::move(field), comparison, options.on_progress);
  return comparison;
}

}  // namespace detail

/// Counts, with no timing, the misses of every stock policy, of your `Own` and of Belady's bound.
template <ReplacementPolicy... Own>
[[nodiscard]] PolicyComparison compare_policies(const AccessLog& log, const CompareOptions& options = {}) {
  return detail::compare_with(
      log, options,
      []([[maybe_unused]] const TableSpec& spec, [[maybe_unused]] std::vector<detail::Contestant>& field,
         [[maybe_unused]] std::vector<std::string>& notes) {
        (detail::enter<Own>(spec, field, notes), ...);
      });
}

}  // namespace ratsim
