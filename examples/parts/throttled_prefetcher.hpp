// A prefetcher with a setting and a counter of its own: it fetches the next page, and rests after a wasted
// prefetch.
#pragma once

#include <ratsim/mmu/link_mmu.hpp>

namespace parts {
using namespace ratsim;

class ThrottledPrefetcher {
 public:
  static constexpr std::string_view name = "throttled";

  ThrottledPrefetcher(const PrefetchSpec& /*spec*/, Setup& setup)
      : rest_(setup.latency("throttle.rest", 5_us, "How long a wasted prefetch stops the next ones")) {}

  void on_first_touch(const FirstTouch& touch, PageSteps& steps) {
    if (touch.cycle < rests_until_) {
      ++skipped_;
    } else {
      steps.push_back(1);
    }
  }

  void on_prefetch_end(const PrefetchEnd& end) {
    if (end.fate == PrefetchFate::unused || end.fate == PrefetchFate::polluting) {
      rests_until_ = end.cycle + rest_;
    }
  }

  void report(Counters& counters) const { counters.add("throttle.skipped", skipped_); }

 private:
  Cycles rest_;
  Cycles rests_until_{};
  std::uint64_t skipped_ = 0;
};

struct WithThrottledPrefetcher : DefaultPolicy {
  using Prefetcher = ThrottledPrefetcher;
};

}  // namespace parts
