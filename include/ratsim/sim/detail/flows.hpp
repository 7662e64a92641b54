#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ratsim/core/detail/pool.hpp"
#include "ratsim/fabric/detail/label.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// A milestone of a transfer, known ahead of its time.
struct Notice {
  std::uint32_t step = 0;
  Milestone milestone = Milestone::complete;
  Picoseconds time{};
  std::uint64_t faults = 0;
};

/// A transfer that is in the network.
struct Flow {
  struct Countdown {
    Bytes left{};
    Picoseconds last{};

    /// Returns whether these were the last bytes.
    bool count(Bytes bytes, Picoseconds time) {
      last = later(last, time);
      left -= bytes;
      return left == Bytes{};
    }
  };

  Countdown served{};

  TenantId tenant = 0;
  Op op = Op::store;
  std::uint32_t step = 0;
  Countdown replied{};
  std::uint64_t faults = 0;
};

/// Follows transfers request by request, and gives notice of their milestones.
class Flows {
 public:
  [[nodiscard]] std::uint32_t open(std::uint32_t step, const Transfer& transfer) {
    return flows_.add({.served = {.left = transfer.bytes},

                       .tenant = transfer.tenant,
                       .op = transfer.op,
                       .step = step,
                       .replied = {.left = transfer.bytes}});
  }

  [[nodiscard]] TenantId tenant(Label label) const {
    if (label.has_tenant()) [[unlikely]] {
      return flows_[label.flow()].tenant;
    }
    return 0;
  }
  [[nodiscard]] bool empty() const { return flows_.size() == 0; }
  [[nodiscard]] std::vector<Notice>& notices() { return notices_; }

  void count_fault(std::uint32_t flow) { ++flows_[flow].faults; }

  /// A request has passed memory. A store's acknowledgement takes a fixed time from there.
  void count_served(Label request, Picoseconds time, Picoseconds acknowledgement) {
    if (flows_[request.flow()].served.count(request.bytes(), time)) [[unlikely]] {
      all_served(request.flow(), acknowledgement);
    }
  }

  void count_replied(Label reply, Picoseconds time) {
    Flow& state = flows_[reply.flow()];
    if (state.replied.count(reply.bytes(), time)) {
      if (state.op == Op::load) {
        notify(state, Milestone::delivered, state.replied.last);
      }
      close(reply.flow(), state.replied.last);
    }
  }

 private:
  [[gnu::noinline]] void all_served(std::uint32_t flow, Picoseconds acknowledgement) {
    const Flow& state = flows_[flow];
    if (state.op != Op::load) {
      notify(state, Milestone::delivered, state.served.last);
    }
    if (state.op == Op::store || state.op == Op::translate) {
      close(flow, state.served.last + acknowledgement);
    }
  }

  void notify(const Flow& state, Milestone milestone, Picoseconds time) {
    notices_.push_back({.step = state.step, .milestone = milestone, .time = time, .faults = state.faults});
  }

  void close(std::uint32_t flow, Picoseconds time) {
    notify(flows_[flow], Milestone::complete, time);
    flows_.remove(flow);
  }

  Pool<Flow> flows_;
  std::vector<Notice> notices_;
};

}  // namespace ratsim::detail
