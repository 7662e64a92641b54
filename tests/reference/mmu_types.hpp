// What goes into the reference MMU and what comes out. Times are in cycles.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "integers.hpp"
#include "occupancy.hpp"

namespace reference {

// Consecutive NPAs of one tenant, and the SPA of the first.
struct Range {
  Int tenant = 0;
  Int npa = 0;
  Int spa = 0;
  Int bytes = 0;
};

struct Grant {
  Int tenant = 0;
  Int npa = 0;
  Int bytes = 0;
  std::string rights{};         // any of 'r', 'w' and 'a'; empty or "-" for none
  std::optional<Int> source{};  // empty for all
};

// The defaults are the `paper` preset. Zero ways means fully associative.
struct MmuSettings {
  Int stations = 16;
  Int page_shift = 21;
  std::vector<Int> level_shifts{48, 39, 30, 21, 12};
  Int l1_entries = 32;
  Int l1_ways = 0;
  Int l1_latency = 50;
  Int l1_mshrs = 256;
  Int l1_targets = 256;
  Int l2_entries = 512;
  Int l2_ways = 2;
  Int l2_latency = 100;
  Int l2_mshrs = 4096;
  Int l2_ports = 1;
  std::vector<Int> pwc_entries{16, 32, 64, 128};
  Int pwc_ways = 2;
  Int pwc_latency = 50;
  Int walkers = 100;
  Int read_latency = 270;
  std::string l1_policy = "lru";
  std::string l2_policy = "lru";
  std::string pwc_policy = "lru";
  bool strict = false;
  std::map<std::pair<Int, Int>, Int> mapped{};  // (tenant, page number) to a frame's SPA, below 2^44
  std::vector<Range> ranges{};
  std::string l1_index = "modulo";
  std::string l2_index = "modulo";
  std::string pwc_index = "modulo";
  Int seed = 1;
  std::string walker_order = "fifo";
  std::string prefetch_policy = "none";
  std::string prefetch_level = "l2";
  Int prefetch_ahead = 1;
  Int prefetch_queue = 1024;
  Int prefetch_rows = 256;
  Int line_entries = 1;
  Int speculation_entries = 0;
  Int speculation_region_shift = 30;
  Int speculation_window = 0;
  Int speculation_penalty = 0;
  std::vector<Int> large_page_shifts{};
  Int coalesce = 1;
  Int range_entries = 0;
  bool check = false;
  Int check_latency = 0;
  std::vector<Grant> grants{};
  bool private_entries = false;
  Int way_partitions = 1;
  Int walker_partitions = 1;
  Int shootdown_latency = 0;
  std::string ordering = "region";
  Int l1_shared_by = 1;
  Int l2_banks = 1;
  Int l3_entries = 0;
  Int l3_ways = 8;
  Int l3_latency = 150;
  std::string l3_policy = "lru";
  std::string l3_index = "modulo";
  std::string table = "radix";
  Int buckets = 65536;
  Int forward_walkers = 0;
  Int forward_threshold = 50;
  Int forward_round_trip = 240;
  Int forward_held = million;  // these two in millionths
  Int forward_false_positives = 0;
};

struct Request {
  Int id = 0;
  Int arrival = 0;
  Int station = 0;
  Int npa = 0;
  Int tenant = 0;
  Int source = 0;
  std::string op = "store";  // or "load", "atomic", "translate"
};

struct Done {
  Request request{};
  std::string outcome{};
  std::string waited_for{};  // for an l1_merge, the outcome of its MSHR's first request; else `outcome`
  Int accept = 0;
  Int done = 0;
  std::optional<Int> spa{};    // with the offset in the page; empty for a fault
  std::array<Int, 7> parts{};  // input_queue, l1, l2_queue, l2, walker_queue, walk, drain
  bool denied = false;
};

struct PrefetchCounts {
  Int issued = 0;
  Int late = 0;
  Int timely = 0;
  Int polluting = 0;
  Int unused = 0;
  Int redundant = 0;
  Int dropped = 0;

  bool operator==(const PrefetchCounts&) const = default;
};

inline PrefetchCounts& operator+=(PrefetchCounts& sum, const PrefetchCounts& more) {
  sum.issued += more.issued;
  sum.late += more.late;
  sum.timely += more.timely;
  sum.polluting += more.polluting;
  sum.unused += more.unused;
  sum.redundant += more.redundant;
  sum.dropped += more.dropped;
  return sum;
}

// Counts by name. It has no zeros.
using Tally = std::map<std::string, Int>;

inline void add(Tally& sum, const Tally& more) {
  for (const auto& [name, count] : more) {
    sum[name] += count;
  }
}

struct MmuResult {
  std::vector<Done> done{};  // sorted by id
  Int walks = 0;             // this and `reads` leave out the walks that have not ended
  Int reads = 0;
  PrefetchCounts prefetches{};
  Int guesses = 0;
  Int wrong_guesses = 0;
  Int merged_walks = 0;  // riders
  Int range_hits = 0;
  std::vector<Int> shootdowns{};  // the cycle in which each is complete; -1 if a station has yet to accept it
  Tally counters{};
  Occupancies occupancy{};
  Tally events{};  // not in the docs: they show a test that it has reached the rarer rules
};

}  // namespace reference
