// One station's queue of prefetches, and the guide and the predictor that feed it.
#pragma once

#include <algorithm>
#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "predictor.hpp"

namespace reference {

struct Prefetch {
  Touch wanted;
  std::optional<Int> leader{};  // the station that it follows
};

class Prefetcher {
 public:
  explicit Prefetcher(const MmuSettings& settings)
      : predictor_(settings),
        ahead_(settings.prefetch_ahead),
        capacity_(settings.prefetch_queue),
        pages_in_reach_(power_of_two(reach(settings) - settings.page_shift)) {}

  void queue(const Prefetch& prefetch) {
    if (prefetch.wanted.page < 0 || prefetch.wanted.page >= pages_in_reach_) {
      return;
    }
    if (length(queue_) < capacity_) {
      queue_.push_back(prefetch);
    } else {
      ++dropped_;
    }
  }

  std::optional<Prefetch> take() {
    if (queue_.empty()) {
      return std::nullopt;
    }
    const Prefetch oldest = queue_.front();
    queue_.pop_front();
    return oldest;
  }

  void guide(const std::vector<Stream>& streams) {
    guide_ = streams;
    for (Int place = 0; place < ahead_; ++place) {
      for (const Stream& stream : guide_) {
        queue_from(stream, place);
      }
    }
  }

  void first_touch(const Touch& touch) {
    record(touch);
    for (const Stream& stream : guide_) {
      const auto found = std::ranges::find(stream.pages, touch.page);
      if (belongs(touch, stream) && found != stream.pages.end()) {
        queue_from(stream, found - stream.pages.begin() + ahead_);
      }
    }
    for (const Int page : predictor_.predict(touch)) {
      queue({{touch.tenant, touch.source, page}});
    }
  }

  // The first touches since the last call.
  std::vector<Stream> take_profile() { return std::exchange(profile_, {}); }

  [[nodiscard]] bool empty() const { return queue_.empty(); }
  [[nodiscard]] Int dropped() const { return dropped_; }

 private:
  static Int reach(const MmuSettings& settings) {
    return std::min<Int>(57, 2 * at(settings.level_shifts, 0) - at(settings.level_shifts, 1));
  }

  static bool belongs(const Touch& touch, const Stream& stream) {
    return stream.tenant == touch.tenant && stream.source == touch.source;
  }

  void queue_from(const Stream& stream, Int place) {
    if (place < length(stream.pages)) {
      queue({{stream.tenant, stream.source, at(stream.pages, place)}});
    }
  }

  void record(const Touch& touch) {
    const auto stream = std::ranges::find_if(profile_, [&](const Stream& s) { return belongs(touch, s); });
    if (stream == profile_.end()) {
      profile_.push_back({touch.tenant, touch.source, {touch.page}});
    } else if (std::ranges::find(stream->pages, touch.page) == stream->pages.end()) {
      stream->pages.push_back(touch.page);
    }
  }

  Predictor predictor_;
  Int ahead_;
  Int capacity_;
  Int pages_in_reach_;
  std::deque<Prefetch> queue_;
  std::vector<Stream> guide_;
  std::vector<Stream> profile_;
  Int dropped_ = 0;
};

}  // namespace reference
