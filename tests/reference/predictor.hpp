// The pages that one station's hardware prefetcher names on a first touch.
#pragma once

#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "integers.hpp"
#include "mmu_types.hpp"

namespace reference {

struct Touch {
  Int tenant = 0;
  Int source = 0;
  Int page = 0;
};

class Predictor {
 public:
  explicit Predictor(const MmuSettings& settings)
      : policy_(settings.prefetch_policy), ahead_(settings.prefetch_ahead), rows_(settings.prefetch_rows) {
    if (policy_ != "none" && policy_ != "next_page" && policy_ != "stride" && policy_ != "distance" &&
        policy_ != "leader_follower") {
      throw std::invalid_argument("unknown prefetch policy: " + policy_);
    }
  }

  std::vector<Int> predict(const Touch& touch) {
    if (policy_ == "next_page") {
      return pages_after(touch.page, 1);
    }
    if (policy_ == "stride") {
      return by_stride(touch);
    }
    if (policy_ == "distance") {
      return by_distance(touch);
    }
    return {};
  }

 private:
  struct StrideRow {
    Touch last;
    Int stride = 0;
  };

  struct DistanceRow {
    Int tag = 0;  // no distance is 0, so a new row matches none
    std::vector<Int> followers{};
  };

  [[nodiscard]] std::vector<Int> pages_after(Int page, Int stride) const {
    std::vector<Int> pages;
    for (Int i = 1; i <= ahead_; ++i) {
      pages.push_back(page + i * stride);
    }
    return pages;
  }

  std::vector<Int> by_stride(const Touch& touch) {
    StrideRow& row = strides_.try_emplace(touch.source % rows_, StrideRow{touch}).first->second;
    const bool own = row.last.tenant == touch.tenant && row.last.source == touch.source;
    const Int stride = own ? touch.page - row.last.page : 0;
    const bool repeats = stride != 0 && stride == row.stride;
    row = {touch, stride};
    return repeats ? pages_after(touch.page, stride) : std::vector<Int>{};
  }

  std::vector<Int> by_distance(const Touch& touch) {
    const std::optional<Touch> previous = std::exchange(last_touch_, touch);
    const Int distance = previous && previous->tenant == touch.tenant ? touch.page - previous->page : 0;
    const Int previous_distance = std::exchange(last_distance_, distance);
    if (distance == 0) {
      return {};
    }
    std::vector<Int> pages;
    if (const DistanceRow& row = distances_[modulo(distance, rows_)]; row.tag == distance) {
      for (const Int follower : row.followers) {
        pages.push_back(touch.page + follower);
      }
    }
    if (previous_distance != 0) {
      learn(previous_distance, distance);
    }
    return pages;
  }

  void learn(Int before, Int after) {
    DistanceRow& row = distances_[modulo(before, rows_)];
    if (row.tag != before) {
      row = {before};
    }
    std::erase(row.followers, after);
    row.followers.insert(row.followers.begin(), after);
    if (length(row.followers) > 2) {
      row.followers.pop_back();
    }
  }

  std::string policy_;
  Int ahead_;
  Int rows_;
  std::map<Int, StrideRow> strides_;
  std::map<Int, DistanceRow> distances_;
  std::optional<Touch> last_touch_;
  Int last_distance_ = 0;  // 0 at the start of a history
};

}  // namespace reference
