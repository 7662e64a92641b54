#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/sim/detail/network/inboxes.hpp"
#include "ratsim/sim/detail/source/sender.hpp"
#include "ratsim/sim/detail/source/steady_run.hpp"

namespace ratsim::detail {

/// Advances a plane's senders together, a few packet times at once, so that packets come out nearly sorted.
class Lockstep {
 public:
  void enter(Sender& sender, SendContext& context) {
    if (!sender.staged()) {
      sender.stage(context);
    }
    due_.append() = &sender;
  }

  /// Collects the packets that leave before `context.known` plus the local fabric's latency.
  void run(SendContext& context, Inboxes& inboxes) {
    const Picoseconds horizon = context.known + context.path.local;
    const Picoseconds slice = context.path.full_hold();
    for (Picoseconds first = run_window({}, horizon, context, inboxes); !due_.empty();) {
      const std::uint64_t rounds = context.short_cuts ? steady_rounds(first, horizon, context) : 0;
      const bool steady =
          rounds >= fewest_rounds && SteadyRun(due_.items(), context, inboxes, feeds_).run(rounds);
      first = run_window(earlier(first + slice * (steady ? 1 : window), horizon), horizon, context, inboxes);
    }
  }

 private:
  static constexpr std::uint64_t fewest_rounds = 2;
  /// In packet times. Each sender cuts this many at once, while its turns are in the host's cache.
  static constexpr unsigned window = 24;

  /// What a sender has cut in this window, up to a packet whose time is `never`.
  struct Burst {
    std::uint32_t next;
    GpuId gpu;
  };

  /// Sends what leaves before `end`, and returns the time of the first packet that is left.
  [[gnu::noinline]] Picoseconds run_window(Picoseconds end, Picoseconds horizon, SendContext& context,
                                           Inboxes& inboxes) {
    Picoseconds first = horizon;
    Picoseconds first_sent = end;
    const std::span<Sender*> due = due_.items();
    auto kept = due.begin();
    for (std::size_t at = 0; at < due.size(); ++at) {
      Sender* const sender = due[at];
      due[std::min(at + 1, due.size() - 1)]->arbiter().prefetch(window);
      if (sender->next().time < end) {
        first_sent = earlier(first_sent, sender->next().time);
        bursts_.append() = {static_cast<std::uint32_t>(cut_.size()), sender->gpu()};
        sender->send_before(end, context, cut_);
        cut_.append().time = never<Picoseconds>;
      }
      if (const Picoseconds next = sender->next().time; next < horizon) [[likely]] {
        *kept++ = sender;
        first = earlier(first, next);
      }
    }
    due_.resize(static_cast<std::size_t>(kept - due.begin()));
    interleave(first_sent, context.path.full_hold(), inboxes);
    return first;
  }

  [[gnu::noinline]] void interleave(Picoseconds first, Picoseconds slice, Inboxes& inboxes) {
    const Packet* const packets = cut_.items().data();
    while (!bursts_.empty()) {
      const Picoseconds end = std::exchange(first, never<Picoseconds>) + slice;
      Burst* kept = bursts_.items().data();
      for (Burst burst : bursts_.items()) {
        for (; packets[burst.next].time < end; ++burst.next) {
          inboxes.add(burst.gpu, packets[burst.next]);
        }
        first = earlier(first, packets[burst.next].time);
        *kept = burst;
        kept += packets[burst.next].time < never<Picoseconds> ? 1 : 0;
      }
      bursts_.end_at(kept);
    }
    cut_.resize(0);
  }

  /// For how many packet times every sender is sure to keep its port busy. It is 0 if a `SteadyRun` would
  /// gain nothing, as their turns neither repeat nor are simple.
  [[nodiscard]] std::uint64_t steady_rounds(Picoseconds first, Picoseconds horizon, SendContext& context) {
    const Picoseconds slice = context.path.full_hold();
    auto rounds = static_cast<std::uint64_t>((horizon - 1_ps - first) / slice);
    const std::size_t period = due_[0]->arbiter().transfers();
    bool repeats = rounds >= 2 * period;
    bool simple = true;
    for (Sender* const sender : due_.items()) {
      repeats = repeats && sender->arbiter().transfers() == period;
      simple = simple && sender->arbiter().simple();
      if (rounds < fewest_rounds || sender->next().time >= first + slice || !(repeats || simple)) {
        return 0;
      }
      const auto before_horizon = static_cast<std::uint64_t>((horizon - 1_ps - sender->next().time) / slice);
      rounds = std::min({rounds, before_horizon, sender->steady_requests(context)});
    }
    return rounds;
  }

  Buffer<Packet> cut_;
  Buffer<Burst> bursts_;
  Buffer<SteadyRun::Feed> feeds_;
  Buffer<Sender*> due_;  // empty between runs
};

}  // namespace ratsim::detail
