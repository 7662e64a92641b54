#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "ratsim/core/access.hpp"
#include "ratsim/core/detail/buffer.hpp"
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
  struct Entry {
    Stream stream;
    Cycles done;
    std::uint32_t next;
  };
  struct Memory {
    Buffer<Entry> entries;
    Buffer<std::uint32_t> heads;
  };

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
      forget(now);
      rehash();
    }
    entries_.append() = {stream, done, no_slot};
    link(static_cast<std::uint32_t>(entries_.size() - 1));
    until_ = later(until_, done);
  }

  /// Takes those that are not done by `now` into other memory.
  void move_into(Memory& memory, Loan loan, Cycles now) {
    forget(now);
    entries_.move_into(memory.entries, loan);
    heads_.resize(0);
    heads_.move_into(memory.heads, loan);
    entries_.empty() ? static_cast<void>(until_ = {}) : rehash();
  }

 private:
  [[nodiscard]] std::size_t bucket_of(const Stream& stream) const {
    return hash_of(PageKey(PageNumber(stream.region + (std::uint64_t{stream.source} << 32U)))) >> shift_;
  }

  /// The newest of a stream, which is done last, comes first in its chain.
  void link(std::uint32_t at) {
    entries_[at].next = std::exchange(heads_[bucket_of(entries_[at].stream)], at);
  }

  void forget(Cycles now) {
    Entry* kept = entries_.items().data();
    for (const Entry& entry : entries_.items()) {
      *kept = entry;
      kept += entry.done > now ? 1 : 0;
    }
    entries_.end_at(kept);
  }

  [[gnu::noinline]] void rehash() {
    constexpr std::size_t fewest_buckets = 256;
    heads_.resize(std::bit_ceil(std::max(fewest_buckets, 3 * entries_.size())));
    shift_ = static_cast<unsigned>(std::countl_zero(heads_.size() - 1));
    std::ranges::fill(heads_.items(), no_slot);
    for (std::uint32_t at = 0; at < entries_.size(); ++at) {
      link(at);
    }
  }

  Cycles until_{};
  unsigned shift_ = 56;
  Buffer<std::uint32_t> heads_;
  Buffer<Entry> entries_;
};

}  // namespace ratsim::detail
