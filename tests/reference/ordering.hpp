// The requests that one station has accepted and that are not done, and which of them wait for which.
#pragma once

#include <algorithm>
#include <list>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "integers.hpp"
#include "mmu_types.hpp"

namespace reference {

class Ordering {
 public:
  explicit Ordering(const MmuSettings& settings)
      : rule_(settings.ordering), region_shift_(std::min<Int>(8, settings.page_shift)) {
    if (rule_ != "region" && rule_ != "station" && rule_ != "none") {
      throw std::invalid_argument("unknown ordering: " + rule_);
    }
  }

  void accept(const Request& request) { pending_.push_back({request}); }

  // `done` is as it would be with no ordering.
  void translate(const Done& done) {
    const auto pending =
        std::ranges::find(pending_, done.request.id, [](const Pending& p) { return p.request.id; });
    pending->translated = done;
    next_due_ = std::min(next_due_, done.done);
  }

  // Adds the requests that are done in cycle `t`, in order of acceptance.
  void release(Int t, std::vector<Done>& done, Tally& events) {
    // A request that waits goes with the one that it waits for, so only a cycle in which one is due matters.
    if (t != next_due_) {
      return;
    }
    next_due_ = never;
    for (auto next = pending_.begin(); next != pending_.end();) {
      const Int due = next->translated ? next->translated->done : never;
      const auto holds_it = [&](const Pending& earlier) { return ordered(earlier.request, next->request); };
      if (due > t) {
        next_due_ = std::min(next_due_, due);
        ++next;
      } else if (const auto earlier = std::find_if(pending_.begin(), next, holds_it); earlier != next) {
        // With `region`, only a wide entry lets a request hit while its page has an MSHR.
        if (due == t && !earlier->translated) {
          ++events["held behind an MSHR by " + rule_];
        }
        ++next;
      } else {
        done.push_back(delayed_to(t, *next->translated, events));
        next = pending_.erase(next);
      }
    }
  }

  [[nodiscard]] bool empty() const { return pending_.empty(); }

 private:
  struct Pending {
    Request request;
    std::optional<Done> translated{};  // empty while an MSHR holds it
  };

  static constexpr Int never = Int{1} << 62;

  [[nodiscard]] bool ordered(const Request& a, const Request& b) const {
    const bool same_region =
        a.source == b.source && a.tenant == b.tenant && a.npa >> region_shift_ == b.npa >> region_shift_;
    return same_region ? rule_ != "none" : rule_ == "station";
  }

  Done delayed_to(Int t, Done done, Tally& events) const {
    if (done.done < t) {
      ++events[(done.outcome == "l1_hit" ? "hit delayed by " : "miss delayed by ") + rule_];
    }
    done.parts.back() += t - done.done;
    done.done = t;
    return done;
  }

  std::string rule_;
  Int region_shift_;
  std::list<Pending> pending_;  // in order of acceptance
  Int next_due_ = never;
};

}  // namespace reference
