// The sending side of a station or of a node link: turns, tags, the outgoing port and the wire behind it.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

#include "kernel.hpp"
#include "merging_port.hpp"
#include "paper.hpp"
#include "queues.hpp"
#include "request.hpp"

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
  Sender(typename K::Module& owner, const LinkKind& kind, Rank source, std::size_t stripe)
      : kind_(kind),
        source_(source),
        stripe_(stripe),
        free_tags_(kind.tags),
        port_(kind.rate),
        alarm_(owner, *this) {}

  // Queues this sender's share of the transfer, if it has one.
  void add_transfer(MergingPort<K>& destination, Address begin, Address end) {
    const Address region = begin / Paper::request_size;
    const Address skipped = (stripe_ + kind_.stripes - region % kind_.stripes) % kind_.stripes;
    const Address first = std::max(begin, (region + skipped) * Paper::request_size);
    if (first < end) {
      turns_.push({&destination, first, end});
    }
  }

  void take_tags(Picoseconds now) {
    for (; free_tags_ > 0 && !turns_.empty(); --free_tags_) {
      send_next(now);
    }
    set_alarm();
  }

  void free_tag(Picoseconds now) {
    ++free_tags_;
    take_tags(now);
  }

  void run(Picoseconds now) override {
    for (; !wire_.empty() && wire_.front().arrival <= now; wire_.pop()) {
      wire_.front().destination->arrive(wire_.front().request);
    }
    set_alarm();
  }

 private:
  struct Transfer {
    MergingPort<K>* destination;
    Address next;
    Address end;
  };

  struct InFlight {
    Picoseconds arrival;
    MergingPort<K>* destination;
    Request request;
  };

  void send_next(Picoseconds now) {
    Transfer transfer = turns_.front();
    turns_.pop();
    const Address region_start = transfer.next - transfer.next % Paper::request_size;
    const Address bytes = std::min(transfer.end, region_start + Paper::request_size) - transfer.next;
    const Request request{now, static_cast<Page>(transfer.next >> Paper::page_shift), source_,
                          static_cast<std::uint16_t>(bytes)};
    const Picoseconds departure = port_.serve(request, now + Paper::fabric_latency);
    wire_.push({departure + kind_.latency_to_merge, transfer.destination, request});
    transfer.next = region_start + kind_.stripes * Paper::request_size;
    if (transfer.next < transfer.end) {
      turns_.push(transfer);
    }
  }

  void set_alarm() {
    if (!wire_.empty()) {
      alarm_.set(wire_.front().arrival);
    }
  }

  LinkKind kind_;
  Rank source_;
  std::size_t stripe_;
  std::size_t free_tags_;
  Port port_;
  Fifo<Transfer> turns_;
  Fifo<InFlight> wire_;
  typename K::Alarm alarm_;
};

}  // namespace peer
