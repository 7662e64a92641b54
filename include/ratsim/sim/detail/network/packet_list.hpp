#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/sim/detail/network/packet.hpp"

namespace ratsim::detail {

/// How each copy of a repeating pattern differs from the one before.
struct Shift {
  Picoseconds time{};
  Bytes npa{};
};

/// Copies of a pattern, of which the first is `skipped` shifts on.
struct Stretch {
  std::span<const Packet> pattern{};
  std::uint64_t skipped = 0;
  std::uint64_t copies = 1;
  Shift shift{};

  [[nodiscard]] std::size_t size() const { return pattern.size() * copies; }

  [[nodiscard]] Picoseconds first_time() const { return pattern.front().time + shift.time * skipped; }

  /// Its leading whole copies, or else the start of the first.
  [[nodiscard]] Stretch at_most(std::size_t packets) const {
    return {pattern.first(std::min(pattern.size(), packets)), skipped,
            std::clamp<std::uint64_t>(packets / pattern.size(), 1, copies), shift};
  }

  /// It may wrap.
  [[nodiscard]] std::uint64_t sum_of_times() const {
    std::uint64_t sum = 0;
    for (const Packet& packet : pattern) {
      sum += ticks(packet.time);
    }
    return sum * copies + ticks(shift.time) * pattern.size() * (skipped * copies + copies * (copies - 1) / 2);
  }
};

/// Packets in order of time. A stretch that repeats is stored once, and unfolded only to be used.
class PacketList {
 public:
  [[nodiscard]] Packet& append() { return packets_.append(); }
  [[nodiscard]] std::size_t stored() const { return packets_.size(); }
  [[nodiscard]] std::size_t size() const { return stored() + folded_; }

  void prefetch() const { prefetch_all<Packet>(packets_.items()); }

  /// Copying is quicker than swapping, as the other list's memory then stays in the cache.
  void assign(const PacketList& other) {
    packets_.assign(other.packets_.items());
    repeats_ = other.repeats_;
    folded_ = other.folded_;
  }

  /// The packets that are still free to be reordered. The last copy of a pattern is among them.
  [[nodiscard]] std::span<Packet> tail() {
    return packets_.items().subspan(repeats_.empty() ? 0 : repeats_.back().end);
  }

  void clear() {
    packets_.resize(0);
    repeats_.clear();
    folded_ = 0;
  }

  /// Adds `copies` of the stored packets from `begin` on.
  void repeat(std::size_t begin, std::uint64_t copies, Shift shift) {
    const std::size_t end = stored();
    if (begin == end || copies == 0) {
      return;
    }
    repeats_.push_back({.begin = begin, .end = end, .copies = copies - 1, .shift = shift});
    folded_ += (copies - 1) * (end - begin);
    packets_.resize(2 * end - begin);
    for (std::size_t at = begin; at < end; ++at) {
      const Packet& model = packets_[at];
      packets_[at + end - begin] = {model.time + shift.time * copies, model.npa + shift.npa * copies,
                                    model.header};
    }
  }

  /// What follows the first `skip` packets, as far as it has one form. It is empty at the end.
  [[nodiscard]] Stretch stretch_at(std::size_t skip) const {
    const std::span<const Packet> all = packets_.items();
    for (const Repeat& repeat : repeats_) {
      if (skip < repeat.begin) {
        return {all.first(repeat.begin).subspan(skip)};
      }
      const std::span<const Packet> pattern = all.first(repeat.end).subspan(repeat.begin);
      if (const std::size_t into = skip - repeat.begin; into < pattern.size() * (repeat.copies + 1)) {
        const std::size_t copy = into / pattern.size();
        const std::size_t place = into % pattern.size();
        return {pattern.subspan(place), copy, place > 0 ? 1 : repeat.copies + 1 - copy, repeat.shift};
      }
      skip -= pattern.size() * repeat.copies;
    }
    return {all.subspan(skip)};
  }

  /// The packets before `time`, without the first `skip` of the list. They may lie in `scratch`.
  [[nodiscard]] std::span<const Packet> unfold(std::size_t skip, Picoseconds time,
                                               Buffer<Packet>& scratch) const {
    if (repeats_.empty()) {
      const std::span<const Packet> left = packets_.items().subspan(skip);
      return {left.begin(),
              std::ranges::partition_point(left, [&](const Packet& packet) { return packet.time < time; })};
    }
    scratch.resize(0);
    while (skip + scratch.size() < size() && copy(stretch_at(skip + scratch.size()), time, scratch)) {
    }
    return scratch.items();
  }

 private:
  struct Repeat {
    std::size_t begin;
    std::size_t end;
    std::uint64_t copies;  // that are not stored
    Shift shift;
  };

  /// Returns whether all of it is before `time`.
  static bool copy(const Stretch& stretch, Picoseconds time, Buffer<Packet>& out) {
    Packet* place = out.room_for(stretch.size());
    for (std::uint64_t round = stretch.skipped; round < stretch.skipped + stretch.copies; ++round) {
      const Picoseconds later_by = stretch.shift.time * round;
      const Bytes further_by = stretch.shift.npa * round;
      for (const Packet& model : stretch.pattern) {
        if (model.time + later_by >= time) {
          out.end_at(place);
          return false;
        }
        place->time = model.time + later_by;
        place->npa = model.npa + further_by;
        place++->header = model.header;
      }
    }
    out.end_at(place);
    return true;
  }

  Buffer<Packet> packets_;
  std::vector<Repeat> repeats_;
  std::size_t folded_ = 0;
};

}  // namespace ratsim::detail
