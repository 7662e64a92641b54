// Random small settings, drawn for the reference and translated for the engine.
#pragma once

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <initializer_list>
#include <iterator>
#include <map>
#include <optional>
#include <random>
#include <string>
#include <type_traits>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/mmu/stats.hpp"
#include "reference/mmu_types.hpp"

namespace support {

using reference::Int;

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  Int between(Int low, Int high) {
    return low + static_cast<Int>(engine_() % static_cast<std::uint64_t>(high - low + 1));
  }
  bool one_in(Int chances) { return between(1, chances) == 1; }
  template <class T = Int>
  T pick(std::initializer_list<std::type_identity_t<T>> choices) {
    return *(choices.begin() + between(0, static_cast<Int>(choices.size()) - 1));
  }

 private:
  std::mt19937_64 engine_;
};

inline std::uint32_t u32(Int value) { return static_cast<std::uint32_t>(value); }

inline reference::MmuSettings random_mmu(Dice& dice) {
  reference::MmuSettings s;
  const auto table = [&](Int& entries, Int& ways, Int most_sets) {
    ways = dice.between(0, 3);
    entries = dice.between(1, most_sets) * std::max<Int>(ways, 1);
  };
  s.stations = dice.between(1, 4);
  s.level_shifts = {20, 16, 14, 12, 10};
  s.page_shift = dice.pick({10, 10, 11, 12, 14});
  table(s.l1_entries, s.l1_ways, 4);
  table(s.l2_entries, s.l2_ways, 6);
  s.l1_latency = dice.pick({1, 1, 2, 3, 7, 20});
  s.l1_mshrs = dice.pick({1, 2, 3, 64});
  s.l1_targets = dice.pick({1, 2, 4, 64});
  s.l2_latency = dice.pick({1, 2, 4, 11});
  s.l2_mshrs = dice.pick({1, 2, 5, 64});
  s.l2_ports = dice.between(1, 3);
  s.pwc_ways = dice.between(0, 2);
  for (Int& entries : s.pwc_entries) {
    entries = dice.between(1, 3) * std::max<Int>(s.pwc_ways, 1);
  }
  s.pwc_latency = dice.between(0, 3);
  s.walkers = dice.pick({1, 2, 3, 16});
  s.read_latency = dice.pick({1, 2, 4, 9});
  for (std::string* policy : {&s.l1_policy, &s.l2_policy, &s.pwc_policy}) {
    *policy = dice.one_in(3) ? "fifo" : "lru";
  }
  s.strict = dice.one_in(5);
  for (Int page = 0; page < 12; ++page) {
    if (dice.one_in(s.strict ? 2 : 6)) {
      s.mapped[{dice.between(0, 1), page}] = dice.between(0, 999) << s.page_shift;
    }
  }
  return s;
}

inline ratsim::Mapping mapping_of(const reference::Range& range) {
  using namespace ratsim;
  return {Npa(range.npa), Spa(range.spa), Bytes(range.bytes), static_cast<TenantId>(range.tenant)};
}

inline ratsim::Grant grant_of(const reference::Grant& grant) {
  using namespace ratsim;
  const auto has = [&](char right) { return grant.rights.find(right) != std::string::npos; };
  return {Npa(grant.npa),
          Bytes(grant.bytes),
          {has('r'), has('w'), has('a')},
          grant.source ? std::optional(u32(*grant.source)) : std::nullopt,
          static_cast<TenantId>(grant.tenant)};
}

inline void copy_mechanisms(const reference::MmuSettings& s, ratsim::Config& c) {
  using namespace ratsim;
  std::ranges::transform(s.ranges, std::back_inserter(c.mmu.map), mapping_of);
  for (const Int shift : s.large_page_shifts) {
    c.mmu.large_pages.emplace_back(Int{1} << shift);
  }
  c.mmu.coalesce = u32(s.coalesce);
  c.mmu.seed = u32(s.seed);
  c.prefetch = {
      s.prefetch_policy,     GuideSource::none,     s.prefetch_level == "l1" ? TlbName::l1 : TlbName::l2,
      u32(s.prefetch_ahead), u32(s.prefetch_queue), u32(s.prefetch_rows)};
  c.speculation = {u32(s.speculation_entries), Bytes(Int{1} << s.speculation_region_shift),
                   Cycles(s.speculation_window), Cycles(s.speculation_penalty)};
  c.range.entries = u32(s.range_entries);
  c.isolation = {s.check,           Cycles(s.check_latency), {},
                 s.private_entries, u32(s.way_partitions),   u32(s.walker_partitions)};
  std::ranges::transform(s.grants, std::back_inserter(c.isolation.grants), grant_of);
  c.shootdown.latency = Cycles(s.shootdown_latency);
}

inline std::optional<std::uint32_t> ways_of(Int count) {
  return count == 0 ? std::nullopt : std::optional(u32(count));
}

inline ratsim::Ratio ratio_of(Int millionths) { return ratsim::Ratio(static_cast<double>(millionths) / 1e6); }

inline void copy_structures(const reference::MmuSettings& s, ratsim::Config& c) {
  using namespace ratsim;
  const std::map<std::string, Ordering> orderings{
      {"region", Ordering::region}, {"station", Ordering::station}, {"none", Ordering::none}};
  c.mmu.ordering = orderings.at(s.ordering);
  c.l1.shared_by = u32(s.l1_shared_by);
  c.l2.banks = u32(s.l2_banks);
  c.l3 = {u32(s.l3_entries), ways_of(s.l3_ways), Cycles(s.l3_latency), s.l3_policy, s.l3_index};
  c.walker.table = s.table;
  c.walker.buckets = u32(s.buckets);
  c.forward = {u32(s.forward_walkers), u32(s.forward_threshold), Cycles(s.forward_round_trip),
               ratio_of(s.forward_held), ratio_of(s.forward_false_positives)};
}

inline ratsim::Config config_of(const reference::MmuSettings& s) {
  using namespace ratsim;
  const auto list = [](const std::vector<Int>& values) {
    std::vector<std::uint32_t> narrow(values.size());
    std::ranges::transform(values, narrow.begin(), u32);
    return narrow;
  };
  Config c;
  c.pod.stations = u32(s.stations);
  c.mmu.page_size = Bytes(Int{1} << s.page_shift);
  c.mmu.level_shifts = list(s.level_shifts);
  c.mmu.strict = s.strict;
  for (const auto& [page, spa] : s.mapped) {
    c.mmu.map.push_back(
        {Npa(page.second << s.page_shift), Spa(spa), c.mmu.page_size, static_cast<TenantId>(page.first)});
  }
  c.l1 = {u32(s.l1_entries), ways_of(s.l1_ways), Cycles(s.l1_latency), u32(s.l1_mshrs), u32(s.l1_targets),
          s.l1_policy,       s.l1_index};
  c.l2 = {u32(s.l2_entries), ways_of(s.l2_ways), Cycles(s.l2_latency), u32(s.l2_mshrs), u32(s.l2_ports),
          s.l2_policy,       s.l2_index};
  c.pwc = {list(s.pwc_entries), ways_of(s.pwc_ways), Cycles(s.pwc_latency), s.pwc_policy, s.pwc_index};
  c.walker = {u32(s.walkers), Cycles(s.read_latency), s.walker_order, u32(s.line_entries)};
  copy_mechanisms(s, c);
  copy_structures(s, c);
  return c;
}

/// Everything about a request but its id, as text, so that a failure shows what differs.
inline std::string describe(const reference::Done& d) {
  std::string text = "station " + std::to_string(d.request.station);
  for (const Int value :
       {d.accept, d.request.arrival, d.request.npa, d.request.tenant, d.done, d.spa.value_or(-1)}) {
    text.append(" ").append(std::to_string(value));
  }
  text.append(" ")
      .append(d.outcome)
      .append(" ")
      .append(d.waited_for)
      .append(d.denied ? " denied" : "")
      .append(" parts");
  for (const Int part : d.parts) {
    text.append(" ").append(std::to_string(part));
  }
  return text;
}

inline std::string describe(const ratsim::Completion& c) {
  const ratsim::LatencyParts& p = c.parts;
  const reference::Request request{0, c.request.arrival.count(), c.request.station,
                                   static_cast<Int>(c.request.npa.value()), c.request.tenant};
  return describe(
      reference::Done{.request = request,
                      .outcome = std::string(to_string(c.outcome)),
                      .waited_for = std::string(to_string(c.waited_for)),
                      .accept = c.accepted().count(),
                      .done = c.done.count(),
                      .spa = c.spa ? std::optional(static_cast<Int>(c.spa->value())) : std::nullopt,
                      .parts = {p.input_queue.count(), p.l1.count(), p.l2_queue.count(), p.l2.count(),
                                p.walker_queue.count(), p.walk.count(), p.drain.count()},
                      .denied = c.denied});
}

template <class Result>
std::vector<Int> counts_of(const Result& r) {
  const auto& p = r.prefetches;
  return {r.walks,     r.reads,   p.issued,  p.timely,        p.late,         p.polluting, p.unused,
          p.redundant, p.dropped, r.guesses, r.wrong_guesses, r.merged_walks, r.range_hits};
}

inline std::vector<Int> counts_of(const ratsim::MmuStats& s) {
  const ratsim::PrefetchStats& p = s.prefetches;
  const std::vector<std::uint64_t> counts = {s.walks,
                                             s.table_reads,
                                             p.issued,
                                             p.timely,
                                             p.late,
                                             p.polluting,
                                             static_cast<std::uint64_t>(p.unused()),
                                             p.redundant,
                                             p.dropped,
                                             s.guesses,
                                             s.wrong_guesses,
                                             s.merged_walks,
                                             s.range_hits};
  return {counts.begin(), counts.end()};
}

/// Without the zeros, as in the reference.
inline reference::Tally counters_of(const ratsim::MmuStats& s) {
  reference::Tally tally;
  for (const auto& [name, count] : s.counters) {
    if (count != 0) {
      tally[name] = static_cast<Int>(count);
    }
  }
  return tally;
}

/// Each kind's peak and entry cycles, of the engine or of the reference.
template <class Occupancies>
std::string describe_occupancy(const Occupancies& all) {
  const auto one = [](std::string name, const auto& kind) {
    return name.append(" ")
        .append(std::to_string(kind.peak))
        .append(" ")
        .append(std::to_string(kind.entry_cycles))
        .append("\n");
  };
  return one("input_queue", all.input_queue) + one("l1_mshrs", all.l1_mshrs) + one("l2_queue", all.l2_queue) +
         one("l2_mshrs", all.l2_mshrs) + one("walker_queue", all.walker_queue) + one("walkers", all.walkers);
}

/// The number of seeds to try. RATSIM_TEST_SEEDS replaces it, as for a long search.
inline std::uint64_t seeds(std::uint64_t usual) {
  const char* text = std::getenv("RATSIM_TEST_SEEDS");  // NOLINT(concurrency-mt-unsafe)
  return text != nullptr ? std::stoull(text) : usual;
}

}  // namespace support
