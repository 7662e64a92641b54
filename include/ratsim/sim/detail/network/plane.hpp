#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/index_set.hpp"
#include "ratsim/sim/detail/network/inboxes.hpp"
#include "ratsim/sim/detail/network/switch_egress_port.hpp"
#include "ratsim/sim/detail/network/switch_unit.hpp"
#include "ratsim/sim/detail/network/upper_tiers.hpp"
#include "ratsim/sim/detail/source/joins.hpp"
#include "ratsim/sim/detail/source/lockstep.hpp"
#include "ratsim/sim/detail/source/sender.hpp"

namespace ratsim::detail {

/// One thread's tags on their way back in one plane. Written in a row, they cost far less than scattered over
/// the senders.
struct alignas(64) Returns {
  Buffer<Picoseconds> times;
  Buffer<std::uint16_t> owners;
  Buffer<TagRun> runs;

  void add(GpuId owner, Picoseconds time) {
    times.append() = time;
    owners.append() = static_cast<std::uint16_t>(owner);
  }
};

/// What one plane has at one receiving GPU.
struct alignas(64) Terminal {
  SwitchEgressPort egress_port;
  /// From the station into the GPU's local fabric.
  Port local_port{};
  /// This epoch's, before the far port.
  PacketList packets{};
};

/// The ports of one number on all GPUs and the switches between them; or all the side links of one kind. In
/// an epoch, one thread sends for the whole plane, and then any may receive for any GPU.
class alignas(64) Plane {
 public:
  Plane(StationId number, Path path, Tiers tiers, const PlaneAddressMap& address_map, GpuId gpus,
        std::uint32_t threads)
      : context_{.path = std::move(path), .address_map = address_map},
        upper_tiers_(std::move(tiers)),
        switch_unit_(number),
        terminals_(gpus, Terminal{SwitchEgressPort(context_.path)}),
        returns_(threads),
        sending_(gpus),
        receiving_(gpus),
        blocked_(gpus) {
    senders_.reserve(gpus);
    for (GpuId gpu = 0; gpu < gpus; ++gpu) {
      senders_.emplace_back(gpu, context_.path.tags);
    }
  }

  [[nodiscard]] const Path& path() const { return context_.path; }
  [[nodiscard]] SendContext& context() { return context_; }
  [[nodiscard]] const SendContext& context() const { return context_; }
  [[nodiscard]] const UpperTiers& upper_tiers() const { return upper_tiers_; }
  [[nodiscard]] SwitchUnit& switch_unit() { return switch_unit_; }
  [[nodiscard]] Sender& sender(GpuId gpu) { return senders_[gpu]; }
  [[nodiscard]] Terminal& terminal(GpuId gpu) { return terminals_[gpu]; }
  [[nodiscard]] Returns& returns(std::uint32_t thread) { return returns_[thread]; }

  /// Any thread may call this while receiving, to keep its returns in the cache.
  void collect_if_many(Returns& returns) {
    constexpr std::size_t worth_a_visit = 96;
    if (returns.times.size() + 3 * returns.runs.size() > worth_a_visit * senders_.size()) {
      const std::scoped_lock lock(tags_lock_.mutex);
      collect(returns);
    }
  }

  /// The GPUs whose far port has packets in this epoch, new or waiting.
  [[nodiscard]] IndexSet& receiving() { return receiving_; }

  /// The number of a `Join` that `prepare` will be given.
  void expect(std::uint32_t join) { joins_.push_back(join); }
  void note_reply_from(GpuId gpu) { sending_.insert(gpu); }
  void note_blocked(GpuId gpu) { blocked_.insert(gpu); }

  [[nodiscard]] bool active() const {
    return !joins_.empty() || !sending_.empty() || !blocked_.empty() ||
           upper_tiers_.next_time() < never<Picoseconds>;
  }

  /// Gives the senders their new transfers and their tags.
  void prepare(std::span<const Join> joins) {
    const PlaneAddressMap& address_map = context_.address_map;
    for (std::size_t at = 0; at < joins_.size(); ++at) {
      prefetch_after(joins[joins_[std::min(at + 8, joins_.size() - 1)]], 0);
      const Join& join = joins[joins_[at]];
      Cursor cursor = join.cursor;
      cursor.npa =
          cursor.is_scatter() ? cursor.npa : address_map.first(join.source, cursor.header.peer(), cursor.npa);
      if (cursor.npa < cursor.end) {
        senders_[join.source].join(join.time, cursor, address_map);
        sending_.insert(join.source);
      }
    }
    joins_.clear();
    collect_tags();
  }

  /// Brings the packets that leave their senders before `context().known` plus the local fabric's latency to
  /// the terminals. Returns about how many they are.
  std::size_t emit(const Multicasts& multicasts, Lockstep& lockstep, Inboxes& inboxes) {
    sending_.for_each([&](GpuId gpu) { lockstep.enter(senders_[gpu], context_); });
    lockstep.run(context_, inboxes);
    if (upper_tiers_.exist()) {
      upper_tiers_.pass(context_, inboxes);
    }
    if (!multicasts.empty()) {
      switch_unit_.pass(multicasts, inboxes);
    }
    sending_.for_each([&](GpuId gpu) {
      if (senders_[gpu].idle()) {
        sending_.erase(gpu);
      }
    });
    receiving_.insert_all(blocked_);
    blocked_.clear();
    std::size_t count = 0;
    inboxes.take_all([&](GpuId receiver, PacketList& packets) {
      count += packets.size();
      terminals_[receiver].packets.assign(packets);
      receiving_.insert(receiver);
    });
    return count;
  }

  /// The earliest pending work, on the senders' time scale. The search stops at one as early as `floor`.
  template <std::invocable<GpuId> IssueFree>
  [[nodiscard]] Picoseconds next_work(Picoseconds floor, IssueFree&& issue_free) {
    const Path& path = context_.path;
    Picoseconds first = upper_tiers_.next_time();
    first -= first < never<Picoseconds> ? path.local : 0_ps;
    sending_.for_each([&](GpuId gpu) {
      if (first > floor) {
        if (!senders_[gpu].staged()) {
          collect_tags();
        }
        first = std::min(first, senders_[gpu].next_work(path, issue_free(gpu)));
      }
    });
    blocked_.for_each([&](GpuId gpu) {
      if (const Picoseconds start = terminals_[gpu].egress_port.next_start(); start < never<Picoseconds>) {
        first = std::min(first, start - path.to_far_port - path.local);
      }
    });
    return first;
  }

 private:
  /// A copy has a lock of its own.
  struct Lock {
    Lock() = default;
    Lock(const Lock& /*other*/) noexcept {}
    Lock& operator=(const Lock& /*other*/) { return *this; }  // NOLINT(bugprone-unhandled-self-assignment)
    ~Lock() = default;
    std::mutex mutex;
  };

  void collect_tags() {
    for (Returns& returns : returns_) {
      collect(returns);
    }
  }

  [[gnu::noinline]] void collect(Returns& returns) {
    Sender* const senders = senders_.data();
    const Picoseconds known = context_.known;
    const std::uint16_t* owner = returns.owners.items().data();
    for (const Picoseconds time : returns.times.items()) {
      senders[*owner++].give_back_tag(time, known);
    }
    for (const TagRun& run : returns.runs.items()) {
      senders[run.owner].give_back_tags(run);
    }
    returns.runs.resize(0);
    returns.times.resize(0);
    returns.owners.resize(0);
  }

  Lock tags_lock_;
  SendContext context_;
  UpperTiers upper_tiers_;
  SwitchUnit switch_unit_;
  std::vector<Sender> senders_;
  std::vector<Terminal> terminals_;
  std::vector<Returns> returns_;
  std::vector<std::uint32_t> joins_;
  IndexSet sending_;
  IndexSet receiving_;
  IndexSet blocked_;
};

}  // namespace ratsim::detail
