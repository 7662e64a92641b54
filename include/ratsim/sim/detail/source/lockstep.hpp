#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <span>

#include "ratsim/core/detail/buffer.hpp"
#include "ratsim/sim/detail/network/inboxes.hpp"
#include "ratsim/sim/detail/source/sender.hpp"
#include "ratsim/sim/detail/source/steady_run.hpp"

namespace ratsim::detail {

/// Advances a plane's senders together, one packet time at a time, so that packets come out nearly sorted.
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
    std::uint64_t pause = context.short_cuts ? 0 : UINT64_MAX;
    for (Picoseconds first = run_slice({}, horizon, context, inboxes); !due_.empty();) {
      if (pause > 0) {
        --pause;
      } else if (const std::uint64_t rounds = steady_rounds(first, horizon, context);
                 rounds >= fewest_rounds) {
        pause = SteadyRun(due_.items(), context, inboxes, feeds_).run(rounds) ? 0 : pause_after_failure;
      } else {
        pause = pause_after_failure;
      }
      first = run_slice(earlier(first + slice, horizon), horizon, context, inboxes);
    }
  }

 private:
  static constexpr std::uint64_t fewest_rounds = 2;
  static constexpr unsigned pause_after_failure = 8;

  /// Sends what leaves before `end`, and returns the time of the first packet that is left.
  [[gnu::noinline]] Picoseconds run_slice(Picoseconds end, Picoseconds horizon, SendContext& context,
                                          Inboxes& inboxes) {
    Picoseconds first = horizon;
    const std::span<Sender*> due = due_.items();
    auto kept = due.begin();
    for (Sender* const sender : due) {
      while (sender->next().time < end) {
        inboxes.add(sender->gpu(), sender->next());
        sender->stage(context);
      }
      if (const Picoseconds next = sender->next().time; next < horizon) [[likely]] {
        *kept++ = sender;
        first = earlier(first, next);
      }
    }
    due_.resize(static_cast<std::size_t>(kept - due.begin()));
    return first;
  }

  /// For how many packet times every sender is sure to keep its port busy.
  [[nodiscard]] std::uint64_t steady_rounds(Picoseconds first, Picoseconds horizon, SendContext& context) {
    const Picoseconds slice = context.path.full_hold();
    auto rounds = static_cast<std::uint64_t>((horizon - 1_ps - first) / slice);
    for (Sender* const sender : due_.items()) {
      if (rounds < fewest_rounds || sender->next().time >= first + slice) {
        return 0;
      }
      const auto before_horizon = static_cast<std::uint64_t>((horizon - 1_ps - sender->next().time) / slice);
      rounds = std::min({rounds, before_horizon, sender->steady_requests(context)});
    }
    return rounds;
  }

  Buffer<SteadyRun::Feed> feeds_;
  Buffer<Sender*> due_;  // empty between runs
};

}  // namespace ratsim::detail
