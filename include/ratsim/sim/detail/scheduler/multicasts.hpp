#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "ratsim/sim/detail/scheduler/flows.hpp"

namespace ratsim::detail {

/// The steps that share one stream of requests from their source.
struct Multicast {
  struct Member {
    GpuId gpu;
    std::uint32_t step;
    Flow::Countdown served;
  };

  GpuId source = 0;
  TenantId tenant = 0;
  Op op = Op::store;
  /// By the combined answers.
  Flow::Countdown answered{};
  /// In order of GPU.
  std::vector<Member> members{};

  [[nodiscard]] Member& member(GpuId gpu) {
    return *std::ranges::lower_bound(members, gpu, {}, &Member::gpu);
  }
};

/// Those that are in the network. They change only between epochs.
class Multicasts {
 public:
  [[nodiscard]] bool empty() const { return all_.size() == 0; }
  [[nodiscard]] const Multicast& operator[](std::uint32_t number) const { return all_[number]; }

  /// Returns the header of its requests.
  [[nodiscard]] PacketHeader open(const Transfer& first) {
    last_ = all_.add({first.source, first.tenant, first.op, {.left = first.bytes}});
    return PacketHeader(0, first.routed_to(), first.op, first.tenant).as_multicast(last_);
  }

  /// To the one that was opened last.
  void add_member(std::uint32_t step, const Transfer& copy) {
    std::vector<Multicast::Member>& members = all_[last_].members;
    members.insert(std::ranges::lower_bound(members, copy.destination, {}, &Multicast::Member::gpu),
                   {copy.destination, step, {.left = copy.bytes}});
  }

  [[nodiscard]] std::uint32_t step_of(std::uint32_t number, GpuId gpu) {
    return all_[number].member(gpu).step;
  }

  void count_served(std::uint32_t number, GpuId gpu, Bytes bytes, Picoseconds time,
                    std::vector<Notice>& notices) {
    Multicast::Member& member = all_[number].member(gpu);
    if (member.served.count(bytes, time) && all_[number].op != Op::load) {
      notices.push_back({member.step, Milestone::delivered, member.served.last});
    }
  }

  void count_answered(std::uint32_t number, Bytes bytes, Picoseconds time, std::vector<Notice>& notices) {
    Multicast& whole = all_[number];
    if (!whole.answered.count(bytes, time)) {
      return;
    }
    for (const Multicast::Member& member : whole.members) {
      if (whole.op == Op::load) {
        notices.push_back({member.step, Milestone::delivered, whole.answered.last});
      }
      notices.push_back({member.step, Milestone::complete, whole.answered.last});
    }
    all_.remove(number);
  }

 private:
  Pool<Multicast> all_;
  std::uint32_t last_ = no_slot;
};

}  // namespace ratsim::detail
