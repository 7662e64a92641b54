// Units, and the `paper` preset of docs/timing.md.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <limits>

namespace peer {

using Picoseconds = std::uint64_t;
using Cycle = std::uint64_t;
using Address = std::uint64_t;
using Page = std::uint32_t;
using Rank = std::uint16_t;
using StepNumber = std::uint32_t;
using BytesPerNanosecond = std::uint32_t;

inline constexpr Picoseconds nanosecond = 1000;
inline constexpr std::uint64_t never = std::numeric_limits<std::uint64_t>::max();
// More credits than any run can use.
inline constexpr std::uint64_t unlimited = never;

struct Paper {
  static constexpr Picoseconds clock_period = nanosecond;
  static constexpr unsigned page_shift = 21;

  static constexpr std::size_t l1_entries = 32;
  static constexpr std::size_t l1_ways = l1_entries;
  static constexpr Cycle l1_latency = 50;
  static constexpr std::size_t l1_mshrs = 256;
  static constexpr std::size_t l1_mshr_targets = 256;

  static constexpr std::size_t l2_entries = 512;
  static constexpr std::size_t l2_ways = 2;
  static constexpr Cycle l2_latency = 100;
  static constexpr std::size_t l2_mshrs = 4096;
  static constexpr std::size_t l2_ports = 1;

  // Only the levels above a 2 MiB page's leaf have a walk cache in use.
  static constexpr std::size_t leaf_level = 3;
  static constexpr std::array<unsigned, leaf_level> level_shifts{48, 39, 30};
  static constexpr std::array<std::size_t, leaf_level> pwc_entries{16, 32, 64};
  static constexpr std::size_t pwc_ways = 2;
  static constexpr Cycle pwc_latency = 50;
  static constexpr std::size_t walkers = 100;
  static constexpr Cycle read_latency = 270;

  static constexpr std::size_t gpus_per_node = 4;
  static constexpr std::size_t stations = 16;
  static constexpr std::size_t tags = 2048;
  static constexpr Address request_size = 256;
  static constexpr BytesPerNanosecond link_bandwidth = 100;
  static constexpr Picoseconds link_latency = 300 * nanosecond;
  static constexpr Picoseconds switch_latency = 300 * nanosecond;
  static constexpr Picoseconds fabric_latency = 120 * nanosecond;
  static constexpr Picoseconds memory_latency = 150 * nanosecond;
  static constexpr BytesPerNanosecond node_bandwidth = 1600;
  static constexpr Picoseconds node_latency = 300 * nanosecond;
};

constexpr Picoseconds edge_of(Cycle cycle) { return cycle * Paper::clock_period; }

constexpr Cycle cycle_at_or_after(Picoseconds time) {
  return (time + Paper::clock_period - 1) / Paper::clock_period;
}

// How many requests a transfer of at least one byte is cut into.
constexpr std::uint64_t regions_of(Address npa, Address bytes) {
  return (npa + bytes - 1) / Paper::request_size - npa / Paper::request_size + 1;
}

}  // namespace peer
