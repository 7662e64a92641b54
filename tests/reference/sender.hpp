// How one GPU turns transfers into requests: cutting, routing, turns, tags and the issue port.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "integers.hpp"
#include "lanes.hpp"
#include "pod_types.hpp"

namespace reference {

inline Int usual_lane(const PodSettings& settings, const Step& step, Int npa) {
  const Int source = step.source;
  const Int destination = step.in_switch() ? source : step.destination;
  if (!step.in_switch() && same_group(source, destination, settings.gpus_per_node)) {
    return node_lane(settings);
  }
  if (!same_group(source, destination, settings.pod_gpus)) {
    return network_lane(settings);
  }
  const Int n = planes(settings);
  const Int region = npa / settings.request_size;
  if (settings.routing == "stripe") {
    return region % n;
  }
  if (settings.routing == "hash") {
    const std::uint64_t pair = mix((as_unsigned(source) << 32U) + as_unsigned(destination));
    const auto first = static_cast<Int>(mix(pair + as_unsigned(region / n)) % as_unsigned(n));
    return (region % n + first) % n;
  }
  if (settings.routing == "pair") {
    return (source + destination) % n;
  }
  throw std::invalid_argument("unknown routing: " + settings.routing);
}

// One request of a transfer.
struct Piece {
  Int step;
  Int lane;
  Int npa;
  Int bytes;
};

// The size of the range that a share takes off a transfer's usual path.
inline Int diverted_bytes(const PodSettings& settings, const Step& step, Int share) {
  const bool several_paths = !step.in_switch() && (step.kind == "store" || step.kind == "load") &&
                             step.bytes >= settings.multipath_least &&
                             same_group(step.source, step.destination, settings.pod_gpus);
  return several_paths ? align_down(scale(step.bytes, share, million), settings.request_size) : 0;
}

inline std::vector<Piece> cut_transfer(const PodSettings& settings, Int index, const Step& step) {
  std::vector<Piece> pieces;
  const auto cut_range = [&](Int begin, Int end, std::optional<Int> lane) {
    for (Int npa = begin; npa < end;) {
      const Int next = std::min(align_down(npa, settings.request_size) + settings.request_size, end);
      pieces.push_back({index, lane.value_or(usual_lane(settings, step, npa)), npa, next - npa});
      npa = next;
    }
  };
  const Int transfer_end = step.npa + step.bytes;
  const Int network_begin = transfer_end - diverted_bytes(settings, step, settings.network_share);
  const Int host_begin = network_begin - diverted_bytes(settings, step, settings.host_share);
  cut_range(step.npa, host_begin, std::nullopt);
  cut_range(host_begin, network_begin, host_lane(settings));
  cut_range(network_begin, transfer_end, network_lane(settings));
  return pieces;
}

struct Issued {
  Piece piece;
  Int hold;  // its time in the issue port
};

class Sender {
 public:
  explicit Sender(const PodSettings& settings) : issue_bps_(settings.issue_bps) {
    for (Int lane = 0; lane < lane_count(settings); ++lane) {
      lanes_.push_back({link_of(settings, lane).tags});
    }
  }

  void join(const std::vector<Piece>& transfer) {
    std::map<Int, std::deque<Piece>> by_lane;
    for (const Piece& piece : transfer) {
      by_lane[piece.lane].push_back(piece);
    }
    for (auto& [lane, pieces] : by_lane) {
      at(lanes_, lane).turns.push_back(std::move(pieces));
    }
  }

  void free_tag(Int lane) { ++at(lanes_, lane).free_tags; }

  // Returns the requests that take a tag now, in the order in which they do.
  std::vector<Issued> issue(Int now) {
    std::vector<Issued> issued;
    Int lanes_skipped = 0;
    // A whole round of skipped lanes leaves next_lane_ where it was.
    while (issue_port_free_at_ <= now && lanes_skipped < length(lanes_)) {
      Lane& lane = at(lanes_, next_lane_);
      next_lane_ = (next_lane_ + 1) % length(lanes_);
      if (lane.turns.empty() || lane.free_tags == 0) {
        ++lanes_skipped;
        continue;
      }
      lanes_skipped = 0;
      const Piece piece = take_turn(lane);
      const Int hold = issue_bps_ == 0 ? 0 : time_to_send(piece.bytes, issue_bps_);
      issue_port_free_at_ = now + hold;
      issued.push_back({piece, hold});
    }
    return issued;
  }

 private:
  struct Lane {
    Int free_tags;
    std::deque<std::deque<Piece>> turns{};  // what each transfer has left for this lane
  };

  static Piece take_turn(Lane& lane) {
    std::deque<Piece> transfer = std::move(lane.turns.front());
    lane.turns.pop_front();
    const Piece piece = transfer.front();
    transfer.pop_front();
    if (!transfer.empty()) {
      lane.turns.push_back(std::move(transfer));
    }
    --lane.free_tags;
    return piece;
  }

  Int issue_bps_;
  std::vector<Lane> lanes_;
  Int next_lane_ = 0;
  Int issue_port_free_at_ = 0;
};

}  // namespace reference
