#pragma once

#include <algorithm>
#include <cstdint>

#include "ratsim/analytic/detail/bound.hpp"
#include "ratsim/analytic/detail/exchange.hpp"
#include "ratsim/analytic/detail/phase.hpp"

namespace ratsim::detail::analytic {

/// What a rank's MMU holds of one chunk, by the round in which it comes. A ring brings the chunks from the
/// top down, so that depends on how far above it the same page or station was last used.
class ChunkHistory {
 public:
  ChunkHistory(const Phase& phase, GpuId chunk, const TableLayout& layout, const Config& config)
      : buffer_(&phase.buffer),
        layout_(&layout),
        chunk_(chunk),
        start_(buffer_->chunk_start(chunk)),
        levels_(phase.earlier ? phase.earlier->levels_shared_with(start_, layout) : 0),
        in_l2_(rounds_until(layout.page_size())),
        in_l1_(config.fabric.routing == Routing::pair ? in_l2_
                                                      : std::max(in_l2_, rounds_until_station(config))) {}

  [[nodiscard]] Warmth warmth(GpuId round) const {
    Warmth warmth{.levels = levels_, .in_l2 = round >= in_l2_, .in_l1 = round >= in_l1_};
    while (warmth.levels < layout_->leaf_level() &&
           round >= rounds_until(layout_->region_size(warmth.levels))) {
      ++warmth.levels;
    }
    if (const Npa next = buffer_->chunk_start(chunk_ + 1);
        round > 0 && chunk_ + 1 < buffer_->ranks && layout_->start_of_page(next) > start_) {
      warmth.tail = next - layout_->start_of_page(next);
    }
    return warmth;
  }

  /// The first round after this one in which `warmth` may differ.
  [[nodiscard]] GpuId next_change(GpuId round) const {
    GpuId next = buffer_->ranks;
    const auto consider = [&](GpuId at) { next = at > round ? std::min(next, at) : next; };
    for (const GpuId at : {1U, in_l2_, in_l1_}) {
      consider(at);
    }
    for (std::uint32_t level = levels_; level < layout_->leaf_level(); ++level) {
      consider(rounds_until(layout_->region_size(level)));
    }
    return next;
  }

 private:
  [[nodiscard]] GpuId chunks_in(Bytes bytes) const {
    return static_cast<GpuId>(
        std::min<double>(buffer_->ranks, real(bytes) * buffer_->ranks / real(buffer_->size)));
  }

  /// From which round on the rank has had a chunk in the aligned region where this one starts.
  [[nodiscard]] GpuId rounds_until(Bytes region) const {
    const Npa first = Npa{} + region * ((start_ - Npa{}) / region);
    if (chunk_ + 1 < buffer_->ranks && buffer_->chunk_start(chunk_ + 1) < first + region) {
      return 1;
    }
    // Only the chunks below share it, and they came before the ring wrapped round.
    return buffer_->ranks - chunk_ + chunks_in(std::max(first, buffer_->start) - buffer_->start);
  }

  /// A small chunk reaches few stations. Its first one was last used one stripe further up.
  [[nodiscard]] GpuId rounds_until_station(const Config& config) const {
    const Bytes request = config.fabric.request_size;
    const Npa first = Npa{} + request * ((start_ - Npa{}) / request);
    const Bytes stripe = request * config.pod.stations;
    const Npa above = first + stripe;
    if (buffer_->chunk_start(chunk_ + 1) < first + request && chunk_ + 1 < buffer_->ranks) {
      return 1;
    }
    const bool same_page = above < buffer_->end()
                               ? layout_->page_of(above) == layout_->page_of(start_)
                               : layout_->page_of(buffer_->start) == layout_->page_of(start_);
    return same_page ? chunks_in(stripe - 1_B) + 1 : buffer_->ranks;
  }

  const ReceiveBuffer* buffer_;
  const TableLayout* layout_;
  GpuId chunk_;
  Npa start_;
  std::uint32_t levels_;
  GpuId in_l2_;
  GpuId in_l1_;
};

}  // namespace ratsim::detail::analytic
