// The sending side of a station or of a node link: turns, tags and the outgoing port.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "kernel.hpp"
#include "merging_port.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "request.hpp"
#include "wire.hpp"

namespace peer {

struct LinkKind {
  // How many links of this kind a GPU stripes its requests over.
  std::size_t stripes;
  std::size_t tags;
  BytesPerNanosecond rate;
  Picoseconds latency_to_merge;
};

template <Kernel K>
class Sender final : public Process {
 public:
  // One sender's share of a store.
  struct Transfer {
    MergingPort<K>* destination;
    Address next;
    Address end;
    StepNumber step;
    // From the source up and round to the destination.
    Rank distance;

    [[nodiscard]] std::pair<Rank, StepNumber> order() const { return {distance, step}; }
  };

  Sender(typename K::Module& owner, const LinkKind& kind, Rank source)
      : kind_(kind),
        source_(source),
        free_tags_(kind.tags),
        port_(kind.rate),
        wire_(owner),
        update_(owner, *this) {}

  void start(const Transfer& transfer) {
    starting_.push_back(transfer);
    update_.request();
  }

  void free_tag() {
    ++free_tags_;
    if (!turns_.empty()) {
      update_.request();
    }
  }

  // Tags are taken only after every transfer that starts at this instant has joined the queue.
  void run(Picoseconds now) override {
    std::ranges::sort(starting_, {}, &Transfer::order);
    for (const Transfer& transfer : starting_) {
      turns_.push(transfer);
    }
    starting_.clear();
    for (; free_tags_ > 0 && !turns_.empty(); --free_tags_) {
      send_next(now);
    }
  }

 private:
  void send_next(Picoseconds now) {
    Transfer transfer = turns_.front();
    turns_.pop();
    const Address region_start = transfer.next - transfer.next % Paper::request_size;
    const Address bytes = std::min(transfer.end, region_start + Paper::request_size) - transfer.next;
    const Request request{now, transfer.next, transfer.step, source_, static_cast<std::uint16_t>(bytes)};
    const Picoseconds departure = port_.serve(request, now + Paper::fabric_latency);
    wire_.carry(request, *transfer.destination, departure + kind_.latency_to_merge);
    transfer.next = region_start + kind_.stripes * Paper::request_size;
    if (transfer.next < transfer.end) {
      turns_.push(transfer);
    }
  }

  LinkKind kind_;
  Rank source_;
  std::size_t free_tags_;
  Port port_;
  std::vector<Transfer> starting_;
  Fifo<Transfer> turns_;
  Wire<K> wire_;
  typename K::Update update_;
};

}  // namespace peer
