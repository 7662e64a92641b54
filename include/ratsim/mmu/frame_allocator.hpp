#pragma once

#include <algorithm>
#include <concepts>
#include <set>
#include <utility>

#include "ratsim/core/address.hpp"
#include "ratsim/core/setup.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim {

namespace detail {

template <class T>
concept HasAllocateOfKeyReturningSpa = requires(T& frames, PageKey page) {
  { frames.allocate(page) } -> std::same_as<Spa>;
};
template <class T>
concept HasReserveOfSpaAndBytesReturningBool = requires(T& frames, Spa start, Bytes bytes) {
  { frames.reserve(start, bytes) } -> std::same_as<bool>;
};

}  // namespace detail

/// Chooses an aligned frame for a page that is mapped on first touch. `reserve` tells it of SPAs that the
/// user has mapped, and returns false if it has already given some of them out.
template <class T>
concept FrameAllocator = std::copyable<T> && BuiltFrom<T, Bytes> && detail::HasAllocateOfKeyReturningSpa<T> &&
                         detail::HasReserveOfSpaAndBytesReturningBool<T>;

/// Consecutive frames from SPA 2^44 up, around what is reserved.
class SequentialFrames {
 public:
  explicit SequentialFrames(Bytes page_size)
      : page_size_(page_size), first_(Spa{} + std::max(16384_GiB, page_size)), next_(first_) {}

  [[nodiscard]] Spa allocate(PageKey /*page*/) {
    for (auto range = reserved_.begin(); range != reserved_.end() && range->first <= next_;
         range = reserved_.erase(range)) {
      next_ = std::max(next_, range->second);
    }
    const Spa frame = next_;
    next_ = frame + page_size_;
    return frame;
  }

  [[nodiscard]] bool reserve(Spa start, Bytes bytes) {
    if (std::max(start, first_) < std::min(start + bytes, next_)) {
      return false;
    }
    if (start + bytes > next_) {
      reserved_.emplace(start, start + bytes);
    }
    return true;
  }

 private:
  Bytes page_size_;
  Spa first_;
  Spa next_;
  std::set<std::pair<Spa, Spa>> reserved_;  // start and end
};

}  // namespace ratsim
