#pragma once

#include <algorithm>
#include <cstddef>
#include <map>

#include "ratsim/workload/mscclpp/operand_map.hpp"
#include "ratsim/workload/thread_blocks/scheduler.hpp"

namespace ratsim::mscclpp::detail {

using thread_blocks::Waits;

/// Which step filled each part of one GPU's scratch with packets. All the packets of a launch carry one flag,
/// so the first write to a place is the one that lets a reader go on.
class PacketMap {
 public:
  /// Returns the number of earlier pieces that it overlaps.
  std::size_t write(const Extent& extent, StepId step) {
    const Npa end = extent.npa + extent.bytes;
    std::size_t overlapped = 0;
    for (Npa at = extent.npa; at < end;) {
      const auto next = by_end_.upper_bound(at);
      if (next != by_end_.end() && next->second.start <= at) {
        at = next->first;
        ++overlapped;
      } else {
        const Npa gap_end = next == by_end_.end() ? end : std::min(end, next->second.start);
        by_end_.emplace(gap_end, Piece{at, step});
        at = gap_end;
      }
    }
    return overlapped;
  }

  /// Waits for the writes from `from` on, as far as they have been made. Returns how much is then covered.
  [[nodiscard]] Bytes read(const Extent& extent, Bytes from, Waits& waits) const {
    for (auto piece = by_end_.upper_bound(extent.npa + from);
         from < extent.bytes && piece != by_end_.end() && piece->second.start <= extent.npa + from; ++piece) {
      waits.emplace_back(piece->second.step, Milestone::delivered);
      from = piece->first - extent.npa;
    }
    return std::min(from, extent.bytes);
  }

 private:
  struct Piece {
    Npa start;
    StepId step;
  };

  std::map<Npa, Piece> by_end_;
};

}  // namespace ratsim::mscclpp::detail
