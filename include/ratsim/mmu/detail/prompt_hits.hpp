#pragma once

#include <concepts>

#include "ratsim/core/detail/ring.hpp"
#include "ratsim/mmu/request.hpp"

namespace ratsim::detail {

/// The hits that were accepted as they were submitted. All take the L1's latency, so they are done
/// in the order in which they came.
class PromptHits {
 public:
  explicit PromptHits(Cycles latency) : latency_(latency) {}

  [[nodiscard]] Cycles next_event(Cycles now) const {
    // An acceptance shows in the next cycle, like any other.
    if (last_arrival_ == now) {
      return now + 1_cycles;
    }
    return hits_.empty() ? never<Cycles> : hits_.front().request.arrival + latency_;
  }

  void add(const Request& request, Spa spa) {
    Hit& hit = hits_.append();
    hit.request = request;
    hit.spa = spa;
    last_arrival_ = request.arrival;
  }

  template <std::invocable<const Completion&> Take>
  [[gnu::always_inline]] void take_until(Cycles last, Take&& take) {
    for (; !hits_.empty() && hits_.front().request.arrival + latency_ <= last; hits_.pop()) {
      const Hit& hit = hits_.front();
      take(Completion{.request = hit.request,
                      .spa = hit.spa,
                      .done = hit.request.arrival + latency_,
                      .parts = {.l1 = latency_}});
    }
  }

 private:
  struct Hit {
    Request request;
    Spa spa;
  };

  Cycles latency_;
  Cycles last_arrival_ = never<Cycles>;
  Ring<Hit> hits_;
};

}  // namespace ratsim::detail
