#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/mmu/page_stream.hpp"
#include "ratsim/mmu/prefetcher.hpp"

namespace ratsim {

/// Keeps a station a fixed number of pages ahead in each of the streams that software gave it.
class Guide {
 public:
  /// `want` is given each page to prefetch, as the touch that is expected.
  template <std::invocable<const FirstTouch&> Want>
  void replace(const std::vector<PageStream>& streams, std::size_t ahead, Want&& want) {
    later_.clear();
    for (std::size_t number = 0; number < streams.size(); ++number) {
      const auto& [tenant, source, pages] = streams[number];
      for (std::size_t place = 0; place + ahead < pages.size(); ++place) {
        later_.try_emplace({tenant, source, pages[place], number}, pages[place + ahead]);
      }
    }
    for (std::size_t place = 0, wanted = 1; place < ahead && std::exchange(wanted, 0) > 0; ++place) {
      for (const auto& [tenant, source, pages] : streams) {
        if (place < pages.size()) {
          want(FirstTouch{pages[place], tenant, source});
          ++wanted;
        }
      }
    }
  }

  template <std::invocable<const FirstTouch&> Want>
  void on_first_touch(const FirstTouch& touch, Want&& want) const {
    const auto end = later_.upper_bound({touch.tenant, touch.source, touch.page, SIZE_MAX});
    for (auto next = later_.lower_bound({touch.tenant, touch.source, touch.page, 0}); next != end; ++next) {
      want(FirstTouch{next->second, touch.tenant, touch.source});
    }
  }

 private:
  /// From a page of a numbered stream to the page that its first touch fetches.
  std::map<std::tuple<TenantId, GpuId, PageNumber, std::size_t>, PageNumber> later_;
};

/// A station's first touches, as streams for a later guide.
class Profile {
 public:
  void add(const FirstTouch& touch) {
    if (seen_.emplace(touch.tenant, touch.source, touch.page).second) {
      const auto [number, added] = numbers_.try_emplace({touch.tenant, touch.source}, streams_.size());
      if (added) {
        streams_.push_back({.tenant = touch.tenant, .source = touch.source});
      }
      streams_[number->second].pages.push_back(touch.page);
    }
  }

  /// Starts afresh.
  [[nodiscard]] std::vector<PageStream> take() { return std::exchange(*this, {}).streams_; }

 private:
  std::vector<PageStream> streams_;
  std::map<std::pair<TenantId, GpuId>, std::size_t> numbers_;
  std::set<std::tuple<TenantId, GpuId, PageNumber>> seen_;
};

}  // namespace ratsim
