// What goes into the reference MMU and what comes out. Times are in cycles.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "integers.hpp"

namespace reference {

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
};

struct Request {
  Int id = 0;
  Int arrival = 0;
  Int station = 0;
  Int npa = 0;
  Int tenant = 0;
};

struct Done {
  Request request{};
  std::string outcome{};
  std::string waited_for{};  // for an l1_merge, the outcome of its MSHR's first request; else `outcome`
  Int accept = 0;
  Int done = 0;
  std::optional<Int> spa{};    // with the offset in the page; empty for a fault
  std::array<Int, 7> parts{};  // input_queue, l1, l2_queue, l2, walker_queue, walk, drain
};

struct MmuResult {
  std::vector<Done> done{};  // sorted by id
  Int walks = 0;
  Int reads = 0;
};

}  // namespace reference
