#pragma once

#include <cstdint>
#include <vector>

#include "ratsim/analytic/detail/fanout.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim::detail::analytic {

/// A GPU whose transfer to the receiver is translated.
struct Source {
  /// Its chunk, which may be a byte shorter than the largest.
  Npa start{};
  Bytes bytes{};
  /// How many of its other translated transfers take their turn first.
  GpuId place = 0;
  bool crosses_spine = false;
};

/// What a receiver's MMU still has from earlier rounds, for the first page of each chunk.
struct Warmth {
  /// The levels of the page table, from the root, that the walk caches hold.
  std::uint32_t levels = 0;
  bool in_l2 = false;
  bool in_l1 = false;
  /// The end of the chunk that lies in a page which the L1s hold.
  Bytes tail{};

  friend bool operator==(const Warmth&, const Warmth&) = default;
};

/// One round of a collective, as one sender and one receiver see it. Every transfer is one chunk.
struct Exchange {
  Fanout fanout{};
  Bytes chunk{};
  /// From one source's chunk to the next in the receiver's buffer.
  Bytes stride{};
  /// Whether every chunk starts at a multiple of `stride`.
  bool uniform = true;
  std::vector<Source> sources{};
  Warmth warmth{};
};

}  // namespace ratsim::detail::analytic
