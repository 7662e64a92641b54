#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "ratsim/sim/detail/network/inboxes.hpp"
#include "ratsim/sim/detail/scheduler/multicasts.hpp"
#include "ratsim/sim/pod_stats.hpp"

namespace ratsim::detail {

/// What a GPU has done with a packet of a multicast. It is counted after the epoch, as the copies of one
/// request are received on several threads.
struct CopyEvent {
  enum class Kind : std::uint8_t { served, reply_received };

  Kind kind;
  GpuId gpu;
  PacketHeader header;
  Picoseconds time;
};

/// The part of one plane's switch that copies the requests of multicasts, and combines their answers.
class SwitchUnit {
 public:
  /// A tag that a combined acknowledgement frees.
  struct FreedTag {
    GpuId owner;
    Picoseconds time;
  };

  explicit SwitchUnit(StationId plane) : plane_(plane) {}

  /// A copy's header names its plane, and its request there.
  [[nodiscard]] static StationId plane_of(PacketHeader copy) { return copy.flow() >> slot_bits; }
  [[nodiscard]] std::uint32_t multicast_of(PacketHeader copy) const {
    return requests_[slot_of(copy)].multicast;
  }
  [[nodiscard]] TenantId tenant_of(PacketHeader copy) const { return requests_[slot_of(copy)].tenant; }

  /// Replaces each such request in `inboxes` by its copies, and its replies by the last of them.
  [[gnu::noinline]] void pass(const Multicasts& multicasts, Inboxes& inboxes) {
    passing_.clear();
    inboxes.take_all([&](GpuId receiver, const PacketList& list) {
      for (const Packet& packet : list.unfold(0, never<Picoseconds>, unfolded_)) {
        passing_.push_back({packet, receiver});
      }
    });
    std::ranges::sort(passing_, [](const Passing& a, const Passing& b) { return a.packet.before(b.packet); });
    for (const auto& [packet, receiver] : passing_) {
      const PacketHeader header = packet.header;
      if (header.in_switch() && !header.is_reply()) {
        copy(packet, multicasts[header.flow()], inboxes);
      } else if (!header.in_switch() || requests_[slot_of(header)].answer(packet.time)) {
        inboxes.add(header.peer(), {packet.time, packet.npa, header.with_peer(receiver)});
      }
    }
  }

  /// Every copy's round trip lasts until the tag is free, so `trips` gets the waits for the other copies.
  [[nodiscard]] std::optional<FreedTag> count(const CopyEvent& event, Picoseconds acknowledgement,
                                              Multicasts& multicasts, RoundTrips& trips,
                                              std::vector<Notice>& notices) {
    const PacketHeader header = event.header;
    Request& request = requests_[slot_of(header)];
    const GpuId source = multicasts[request.multicast].source;
    const bool served = event.kind == CopyEvent::Kind::served;
    if (served) {
      multicasts.count_served(request.multicast, event.gpu, header.bytes(), event.time, notices);
      if ((!header.is_store() && !header.is_translate()) || !request.answer(event.time)) {
        return std::nullopt;
      }
    }
    const Picoseconds freed = served ? request.last + acknowledgement : event.time;
    trips.response += request.waited + (served ? 0_ps : (freed - request.last) * (request.copies - 1));
    multicasts.count_answered(request.multicast, header.bytes(), freed, notices);
    requests_.remove(slot_of(header));
    return served ? std::optional(FreedTag{source, freed}) : std::nullopt;
  }

 private:
  static constexpr unsigned slot_bits = 23;

  struct Passing {
    Packet packet;
    GpuId receiver;
  };

  struct Request {
    std::uint32_t multicast;
    TenantId tenant;
    std::uint32_t copies;
    std::uint32_t answers = 0;
    Picoseconds last{};
    /// By all answers so far, for the last one.
    Picoseconds waited{};

    /// Returns whether all have answered.
    bool answer(Picoseconds time) {
      waited += time > last ? (time - last) * answers : last - time;
      last = later(last, time);
      return ++answers == copies;
    }
  };

  [[nodiscard]] static std::uint32_t slot_of(PacketHeader copy) { return copy.flow() % (1U << slot_bits); }

  void copy(const Packet& packet, const Multicast& multicast, Inboxes& inboxes) {
    const std::uint32_t slot = requests_.add(
        {packet.header.flow(), multicast.tenant, static_cast<std::uint32_t>(multicast.members.size())});
    if (slot >> slot_bits != 0) {
      throw InputError("more than 2^23 requests of multicasts are in one plane; lower fabric.tags");
    }
    const PacketHeader header = packet.header.as_multicast((plane_ << slot_bits) | slot);
    for (const Multicast::Member& member : multicast.members) {
      inboxes.add(multicast.source, {packet.time, packet.npa, header.with_peer(member.gpu)});
    }
  }

  StationId plane_;
  Pool<Request> requests_;
  std::vector<Passing> passing_;
  Buffer<Packet> unfolded_;
};

}  // namespace ratsim::detail
