#pragma once

#include <cstdint>
#include <span>
#include <utility>

#include "ratsim/core/counters.hpp"
#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/fabric/router.hpp"
#include "ratsim/sim/detail/scheduler/flows.hpp"
#include "ratsim/sim/detail/source/cursor.hpp"

namespace ratsim::detail {

/// A transfer or a group that starts. Its cursor is at the start of the whole range.
struct Join {
  Picoseconds time;
  Cursor cursor;
  GpuId source;
};

/// The transfers that start in one epoch, gathered into groups where they can be.
class Joins {
 public:
  Joins(const Router& router, bool short_cuts)
      : router_(router), groups_(short_cuts && router.routing() == Routing::stripe) {}

  [[nodiscard]] std::span<const Join> all() const { return joins_.items(); }

  /// Where the next one is to be written. It is built in place, as a copy would stall the processor.
  [[nodiscard]] Join& next() { return *joins_.room_for(1); }

  /// Keeps `next()`, and returns its number. Only a unicast on the scale-up planes can begin a group.
  std::uint32_t add(bool scale_up) {
    const auto number = static_cast<std::uint32_t>(joins_.size());
    const Join& join = joins_.append();
    if (scale_up) {
      last_group_ = join.cursor.header.in_switch() ? no_slot : number;
    }
    return number;
  }

  /// Adds a transfer to the last one if each plane would cut both alike, or if both reach every plane.
  bool add_to_group(const Join& join, Flows& flows) {
    if (!groups_ || last_group_ == no_slot || join.cursor.header.in_switch()) {
      return false;
    }
    Join& last = joins_[last_group_];
    Cursor& cursor = last.cursor;
    const Op op = join.cursor.header.op();
    const Bytes size = join.cursor.end - join.cursor.npa;
    const Bytes stride = router_.request_size() * router_.planes();
    const bool scatter = cursor.is_scatter() || cursor.npa != join.cursor.npa;
    if (last.time != join.time || last.source != join.source || cursor.header.op() != op ||
        size != (cursor.is_scatter() ? flows.group(cursor.group()).size : cursor.end - cursor.npa) ||
        (scatter && !cursor.is_scatter() && (cursor.last > 0 || size < stride))) {
      return false;
    }
    if (cursor.last == 0) {
      const Cursor first =
          std::exchange(cursor, {.npa = scatter ? Npa{} : cursor.npa,
                                 .end = scatter ? Npa{} + stride * (size / stride) : cursor.end,
                                 .header = Cursor::group_header(flows.new_group(), scatter, op)});
      enlist(cursor, first, flows);
    }
    enlist(cursor, join.cursor, flows);
    ++(scatter ? scattered_ : grouped_);
    return true;
  }

  void clear() {
    joins_.resize(0);
    last_group_ = no_slot;
  }

  void report(Counters& taken) const {
    taken.add("groups", grouped_);
    taken.add("scatters", scattered_);
  }

 private:
  void enlist(Cursor& cursor, const Cursor& member, Flows& flows) const {
    flows.enlist(cursor.group(), member.header);
    ++cursor.last;
    if (cursor.is_scatter()) {
      TransferGroup& group = flows.group(cursor.group());
      group.size = member.end - member.npa;
      group.starts.push_back(member.npa);
      group.whole_requests = group.whole_requests && ((member.npa.value() | member.end.value()) &
                                                      (router_.request_size().count() - 1)) == 0;
    }
  }

  Router router_;
  bool groups_;
  Buffer<Join> joins_;
  std::uint32_t last_group_ = no_slot;
  std::uint64_t grouped_ = 0;
  std::uint64_t scattered_ = 0;
};

}  // namespace ratsim::detail
