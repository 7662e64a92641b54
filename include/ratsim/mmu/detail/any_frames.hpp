#pragma once

#include <utility>

#include "ratsim/core/counters.hpp"
#include "ratsim/core/detail/cloned.hpp"
#include "ratsim/mmu/frame_allocator.hpp"
#include "ratsim/mmu/layout.hpp"

namespace ratsim::detail {

struct AnyFrames {
  virtual ~AnyFrames() = default;
  virtual Spa allocate(PageKey page) = 0;
  virtual bool reserve(Spa start, Bytes bytes) = 0;
  virtual void report(Counters& counters) const = 0;
};

template <FrameAllocator Frames>
[[nodiscard]] Cloned<AnyFrames> erase_frames(Setup& setup) {
  struct Erased final : AnyFrames {
    explicit Erased(Setup& from) : part(make_part<Frames>(from, TableLayout(from.config()).page_size())) {}
    Spa allocate(PageKey page) override { return part.allocate(page); }
    bool reserve(Spa start, Bytes bytes) override { return part.reserve(start, bytes); }
    void report(Counters& counters) const override { report_counters(part, counters); }
    Frames part;
  };
  return Cloned<AnyFrames>(std::in_place_type<Erased>, setup);
}

}  // namespace ratsim::detail
