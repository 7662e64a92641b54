#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>
#include <vector>

#include "ratsim/core/access.hpp"
#include "ratsim/core/detail/pool.hpp"
#include "ratsim/table/key.hpp"

namespace ratsim::detail {

/// The requests that stay in order under `mmu.ordering=region`.
struct Stream {
  std::uint64_t region = 0;
  GpuId source = 0;
  TenantId tenant = 0;
  friend bool operator==(const Stream&, const Stream&) = default;
};

/// The requests that drain from an MSHR so late that one which is accepted after the fill could be done
/// before them. Most of the time there are none, and keeping order costs one comparison.
class LateRequests {
 public:
  /// When the last of them is done.
  [[nodiscard]] Cycles until() const { return until_; }

  /// The done cycle of a request that must not pass its stream.
  [[nodiscard]] Cycles behind(const Stream& stream, Cycles done) const {
    std::uint32_t at = done < until_ ? heads_[bucket_of(stream)] : no_slot;
    while (at != no_slot && entries_[at].stream != stream) {
      at = entries_[at].next;
    }
    return at == no_slot ? done : later(done, entries_[at].done);
  }

  /// Those that are done by `now` may be forgotten.
  void add(const Stream& stream, Cycles done, Cycles now) {
    if (2 * entries_.size() >= heads_.size()) {
      rebuild(now);
    }
    entries_.push_back({stream, done, no_slot});
    link(static_cast<std::uint32_t>(entries_.size() - 1));
    until_ = later(until_, done);
  }

 private:
  struct Entry {
    Stream stream;
    Cycles done;
    std::uint32_t next;
  };

  [[nodiscard]] std::size_t bucket_of(const Stream& stream) const {
    return hash_of(PageKey(PageNumber(stream.region + (std::uint64_t{stream.source} << 32U)))) >> shift_;
  }

  /// The newest of a stream, which is done last, comes first in its chain.
  void link(std::uint32_t at) {
    entries_[at].next = std::exchange(heads_[bucket_of(entries_[at].stream)], at);
  }

  [[gnu::noinline]] void rebuild(Cycles now) {
    std::erase_if(entries_, [now](const Entry& entry) { return entry.done <= now; });
    while (4 * entries_.size() >= std::size_t{1} << (64 - shift_)) {
      --shift_;
    }
    heads_.assign(std::size_t{1} << (64 - shift_), no_slot);
    for (std::uint32_t at = 0; at < entries_.size(); ++at) {
      link(at);
    }
  }

  Cycles until_{};
  unsigned shift_ = 56;
  std::vector<std::uint32_t> heads_;
  std::vector<Entry> entries_;
};

}  // namespace ratsim::detail
