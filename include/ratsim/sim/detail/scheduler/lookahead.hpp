#pragma once

#include <algorithm>

#include "ratsim/core/units.hpp"
#include "ratsim/fabric/detail/path.hpp"

namespace ratsim::detail {

/// What follows from a transfer, besides its tags coming back.
struct Feedback {
  bool delivery_awaited = false;
  bool completion_awaited = false;
};

/// How soon work that is pending at a sender can have an effect. Each bound is the least over all the
/// transfers seen so far, and includes the picosecond that a port takes at least.
class Lookahead {
 public:
  /// On anything in the pod. This is how long an epoch may be.
  [[nodiscard]] Picoseconds of_epoch() const { return epoch_; }
  /// On what the host is told.
  [[nodiscard]] Picoseconds of_events() const { return std::min(events_, epoch_); }
  /// On the node links' own tags. If it is shorter than an epoch, those links run in two halves.
  [[nodiscard]] Picoseconds of_node_tags() const { return node_tags_; }

  void limit_epoch(Picoseconds most) { epoch_ = std::min(epoch_, most); }

  /// `on_its_own` is true for node links that share no issue port with the stations.
  void include(const Path& path, Op op, Feedback feedback, bool on_its_own) {
    const Picoseconds delivery =
        path.local + path.wire() + (op == Op::store ? path.to_memory : path.local) + 1_ps;
    const Picoseconds tag = op == Op::store ? delivery + path.acknowledgement : delivery;
    events_ = std::min(events_, delivery);
    epoch_ = std::min(epoch_, on_its_own && !feedback.completion_awaited ? 2 * tag : tag);
    if (feedback.delivery_awaited) {
      epoch_ = std::min(epoch_, delivery);
    }
    if (on_its_own) {
      node_tags_ = std::min(node_tags_, tag);
    }
  }

 private:
  Picoseconds epoch_{max_ticks};
  Picoseconds events_{max_ticks};
  Picoseconds node_tags_{max_ticks};
};

}  // namespace ratsim::detail
