// How one GPU turns transfers into requests: cutting, routing, turns, tags and the issue port.
#pragma once

#include <algorithm>
#include <cstdint>
#include <deque>
#include <map>
#include <stdexcept>
#include <utility>
#include <vector>

#include "integers.hpp"
#include "pod_types.hpp"

namespace reference {

// A lane is a station or the node link, which is numbered after the last station.
inline Int node_lane(const PodSettings& settings) { return settings.mmu.stations; }

inline Int lane_of(const PodSettings& settings, Int source, Int destination, Int npa) {
  if (source / settings.gpus_per_node == destination / settings.gpus_per_node) {
    return node_lane(settings);
  }
  const Int n = settings.mmu.stations;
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

inline std::vector<Piece> cut_transfer(const PodSettings& settings, Int index, const Step& step) {
  std::vector<Piece> pieces;
  for (Int npa = step.npa; npa < step.npa + step.bytes;) {
    const Int boundary = (npa / settings.request_size + 1) * settings.request_size;
    const Int end = std::min(boundary, step.npa + step.bytes);
    pieces.push_back({index, lane_of(settings, step.source, step.destination, npa), npa, end - npa});
    npa = end;
  }
  return pieces;
}

struct Issued {
  Piece piece;
  Int hold;  // its time in the issue port
};

class Sender {
 public:
  explicit Sender(const PodSettings& settings) : issue_bps_(settings.issue_bps) {
    for (Int station = 0; station < settings.mmu.stations; ++station) {
      lanes_.push_back({settings.tags});
    }
    lanes_.push_back({settings.mmu.stations * settings.tags});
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
