#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "ratsim/sim/detail/network/inboxes.hpp"
#include "ratsim/sim/detail/source/sender.hpp"

namespace ratsim::detail {

/// The short cut for saturated ports. While all senders send full requests back to back, they keep their
/// order within each packet time (a round), so there is nothing to compare. If they also have equally many
/// transfers, the pattern repeats, and is copied.
class SteadyRun {
 public:
  /// A sender's next requests, if they are of one group. A round then reads nothing else of that sender.
  struct Feed {
    std::span<const PacketHeader> rest{};
    Npa npa{};
    Picoseconds time{};
    GpuId gpu = 0;
    std::uint32_t borrowed = 0;
    // The next few are copied, as a thousand lists that are read in turn would overflow the host's own TLB.
    std::uint32_t next = 0;
    std::uint32_t end = 0;
    std::array<PacketHeader, 8> few{};

    void borrow(Npa address, std::span<const PacketHeader> members) {
      rest = members;
      npa = address;
      borrowed = static_cast<std::uint32_t>(members.size());
    }

    /// Returns whether there are any.
    bool copy_few() {
      if (rest.empty()) {
        return false;
      }
      next = 0;
      end = static_cast<std::uint32_t>(std::min(few.size(), rest.size()));
      if (end == few.size()) {
        std::copy_n(rest.begin(), few.size(), few.begin());
        prefetch_after(rest.front(), 2 * sizeof few);
      } else {
        std::ranges::copy(rest, few.begin());
      }
      rest = rest.subspan(end);
      return true;
    }

    void settle(RoundRobinArbiter& turns, const PlaneAddressMap& address_map) {
      if (borrowed > 0) {
        turns.pass_members(
            std::exchange(borrowed, 0) - static_cast<std::uint32_t>(rest.size()) - (end - next), address_map);
      }
    }
  };

  /// The senders' staged packets must leave within one packet time of each other.
  SteadyRun(std::span<Sender*> senders, SendContext& context, Inboxes& inboxes, Buffer<Feed>& feeds)
      : senders_(senders),
        feeds_(&feeds),
        context_(&context),
        inboxes_(&inboxes),
        hold_(context.path.full_hold()) {}

  /// Sends the staged packets and up to `rounds` more from each sender, which its `steady_requests` must
  /// allow. Returns false if a request that is not full ended the run early.
  bool run(std::uint64_t rounds) {
    std::ranges::sort(senders_, [](const Sender* a, const Sender* b) {
      return a->next().time != b->next().time ? a->next().time < b->next().time : a->gpu() < b->gpu();
    });
    for (Sender* const sender : senders_) {
      inboxes_->add(sender->gpu(), sender->next());
    }
    const bool whole = send_periods(rounds) && send_rounds(rounds - round_);
    inboxes_->refresh();
    for (std::size_t at = 0; at < senders_.size(); ++at) {
      senders_[at]->finish_steady(round_ + (at < in_last_round_ ? 1 : 0), *context_);
    }
    return whole;
  }

 private:
  [[nodiscard]] bool all_have(std::size_t transfers) const {
    return std::ranges::all_of(senders_,
                               [&](Sender* sender) { return sender->arbiter().transfers() == transfers; });
  }

  bool send_periods(std::uint64_t rounds) {
    const std::size_t period = senders_.front()->arbiter().transfers();
    const std::optional<Bytes> stride = context_->address_map.stride();
    if (!stride || rounds < 2 * period || !all_have(period)) {
      return true;
    }
    inboxes_->mark();
    if (!send_rounds(period)) {
      return false;
    }
    std::uint64_t copies = all_have(period) ? rounds / period - 1 : 0;
    for (Sender* const sender : senders_) {
      copies = std::min(copies, sender->arbiter().whole_periods(*stride));
    }
    for (Sender* const sender : senders_) {
      sender->arbiter().skip(*stride * copies);
    }
    inboxes_->repeat_since_mark(copies, {.time = hold_ * period, .npa = *stride});
    round_ += copies * period;
    return true;
  }

  bool send_rounds(std::uint64_t rounds) {
    feeds_->resize(0);
    for (const Sender* const sender : senders_) {
      feeds_->append() = {.time = sender->next().time, .gpu = sender->gpu()};
    }
    const bool whole = feed_rounds(rounds);
    for (std::size_t at = 0; at < senders_.size(); ++at) {
      (*feeds_)[at].settle(senders_[at]->arbiter(), context_->address_map);
    }
    return whole;
  }

  [[gnu::noinline]] bool feed_rounds(std::uint64_t rounds) {
    const PlaneAddressMap address_map = context_->address_map;
    const std::span<Feed> feeds = feeds_->items();
    Inboxes& inboxes = *inboxes_;
    for (const std::uint64_t last = round_ + rounds; round_ < last; ++round_) {
      const Picoseconds offset = hold_ * (round_ + 1);
      for (Feed& feed : feeds) {
        if (feed.next != feed.end || feed.copy_few()) {
          inboxes.add_latest(feed.gpu, feed.time + offset, feed.npa,
                             feed.few[feed.next++].with_bytes(address_map.request_size()));
          continue;
        }
        const auto at = static_cast<std::size_t>(&feed - feeds.data());
        RoundRobinArbiter& turns = senders_[at]->arbiter();
        feed.settle(turns, address_map);
        if (!turns.take_full(feed.gpu, address_map, [&](Npa npa, PacketHeader header) {
              inboxes.add_latest(feed.gpu, feed.time + offset, npa, header);
              feed.borrow(npa, turns.rest_of_group(address_map));
            })) {
          in_last_round_ = at;
          return false;
        }
      }
    }
    return true;
  }

  std::span<Sender*> senders_;
  Buffer<Feed>* feeds_;
  SendContext* context_;
  Inboxes* inboxes_;
  Picoseconds hold_;
  std::uint64_t round_ = 0;
  std::size_t in_last_round_ = 0;  // senders that sent in the round that was cut short
};

}  // namespace ratsim::detail
