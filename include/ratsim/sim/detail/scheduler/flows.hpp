#pragma once

#include <array>
#include <cstdint>
#include <unordered_map>
#include <vector>

#include "ratsim/core/detail/pool.hpp"
#include "ratsim/fabric/detail/packet_header.hpp"
#include "ratsim/fabric/detail/topology.hpp"
#include "ratsim/sim/detail/source/plane_address_map.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim::detail {

/// A milestone of a transfer, known ahead of its time.
struct Notice {
  std::uint32_t step = 0;
  Milestone milestone = Milestone::complete;
  Picoseconds time{};
};

/// What an epoch has shown.
struct News {
  std::vector<Notice> notices;
  /// The step of each request that got no SPA.
  std::vector<std::uint32_t> faults;
};

/// A transfer that is in the network, or its piece on one path. During an epoch, only the thread of its
/// destination counts what is served, and only that of its source the replies.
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
  /// The number of their countdown, unless it has none.
  std::uint32_t replies = no_slot;
  std::uint32_t step = 0;
  std::uint32_t group = no_slot;
  TenantId tenant = 0;
  Op op = Op::store;
  Link link = Link::scale_up;
};

/// One of a flow's countdowns has run out.
struct FlowEnd {
  Picoseconds time;
  /// What a store's acknowledgement takes from there; `never` if these were the replies.
  Picoseconds acknowledgement;
  GpuId destination;
  std::uint32_t flow;
};

/// The flows of each destination, and the groups that they are sent in.
class Flows {
 public:
  explicit Flows(GpuId gpus) : flows_(gpus) {}

  [[nodiscard]] bool empty() const { return open_ == 0; }
  [[nodiscard]] Pool<Flow>& to(GpuId destination) { return flows_[destination]; }
  [[nodiscard]] Flow::Countdown& replies_of(GpuId destination, std::uint32_t flow) {
    return replies_[flows_[destination][flow].replies];
  }
  [[nodiscard]] const Pool<TransferGroup>& groups() const { return groups_; }

  [[nodiscard]] PacketHeader open(std::uint32_t step, const Transfer& transfer, Link link) {
    ++open_;
    flows_[transfer.destination].prefetch_ahead(1);
    const bool has_replies = transfer.op == Op::load || transfer.op == Op::atomic;
    const std::uint32_t replies = has_replies ? replies_.add({.left = transfer.bytes}) : no_slot;
    const std::uint32_t flow = flows_[transfer.destination].add({.served = {.left = transfer.bytes},
                                                                 .replies = replies,
                                                                 .step = step,
                                                                 .tenant = transfer.tenant,
                                                                 .op = transfer.op,
                                                                 .link = link});
    return {flow, transfer.destination, transfer.op, transfer.tenant};
  }

  [[nodiscard]] std::uint32_t new_group() { return groups_.add({}); }
  [[nodiscard]] TransferGroup& group(std::uint32_t number) { return groups_[number]; }

  void enlist(std::uint32_t group, PacketHeader member) {
    groups_[group].members.push_back(member);
    ++groups_[group].open;
    flows_[member.peer()][member.flow()].group = group;
  }

  /// The step's milestones are reached only with the last of this many flows.
  void share(std::uint32_t step, std::uint32_t flows, Picoseconds start) {
    shared_[step] = {.left = {flows, flows}, .start = start};
  }

  /// How long the pieces of such steps have taken on one kind of path, summed.
  [[nodiscard]] double shared_nanoseconds(Link link) const {
    return shared_ns_.at(static_cast<std::size_t>(link));
  }

  void finish(const FlowEnd& end, std::vector<Notice>& notices) {
    const Flow& flow = flows_[end.destination][end.flow];
    const bool replied = end.acknowledgement == never<Picoseconds>;
    if (replied == (flow.op == Op::load)) {
      reach({flow.step, Milestone::delivered, end.time}, flow.link, notices);
    }
    if (replied || flow.replies == no_slot) {
      reach({flow.step, Milestone::complete, end.time + (replied ? 0_ps : end.acknowledgement)}, flow.link,
            notices);
      if (flow.group != no_slot && --groups_[flow.group].open == 0) {
        groups_[flow.group] = {};
        groups_.remove(flow.group);
      }
      if (replied) {
        replies_.remove(flow.replies);
      }
      flows_[end.destination].remove(end.flow);
      --open_;
    }
  }

 private:
  /// By milestone.
  struct Shared {
    std::array<std::uint32_t, 2> left{};
    std::array<Picoseconds, 2> last{};
    Picoseconds start{};
  };

  void reach(Notice notice, Link link, std::vector<Notice>& notices) {
    if (const auto found = shared_.empty() ? shared_.end() : shared_.find(notice.step);
        found != shared_.end()) {
      Shared& whole = found->second;
      if (notice.milestone == Milestone::complete) {
        shared_ns_.at(static_cast<std::size_t>(link)) += to_nanoseconds(notice.time - whole.start);
      }
      const auto which = static_cast<std::size_t>(notice.milestone);
      notice.time = whole.last[which] = later(whole.last[which], notice.time);
      if (--whole.left[which] > 0) {
        return;
      }
      if (notice.milestone == Milestone::complete) {
        shared_.erase(found);
      }
    }
    notices.push_back(notice);
  }

  std::vector<Pool<Flow>> flows_;
  Pool<Flow::Countdown> replies_;
  std::size_t open_ = 0;
  Pool<TransferGroup> groups_;
  std::unordered_map<std::uint32_t, Shared> shared_;
  std::array<double, side_links.size() + 1> shared_ns_{};
};

}  // namespace ratsim::detail
