// A walker of your own, for a cuckoo page table: a walk reads all the ways at once, and each takes a turn on
// the memory port.
#pragma once

#include <algorithm>
#include <deque>
#include <ratsim/mmu/link_mmu.hpp>

namespace parts {
using namespace ratsim;

class CuckooWalker {
 public:
  explicit CuckooWalker(Setup& setup)
      : ways_(setup.count("cuckoo.ways", 3, "Places in which a page can be")),
        interval_(setup.latency("cuckoo.interval", 2_ns, "Between two reads on the memory port")),
        read_(setup.nonzero_cycles("walker.read_latency", setup.config().walker.read_latency)) {}

  void request(const Miss& miss, LevelPort& port) {
    const Cycles start = std::max(port.now(), port_free_);
    port_free_ = start + interval_ * ways_;
    walks_.push_back({miss, start, port_free_ - interval_ + read_});
  }

  [[nodiscard]] std::optional<Cycles> next_event() const {
    return walks_.empty() ? std::nullopt : std::optional(walks_.front().ends);
  }

  /// The table is read as the walk ends, so that no walk can bring back a frame that was shot down.
  void step(LevelPort& port) {
    for (; next_event() == port.now(); walks_.pop_front()) {
      const auto& [miss, start, ends] = walks_.front();
      ++port.stats().walks;
      port.stats().table_reads += ways_;
      port.answer(walked(miss, port.page_table().translate(miss.npa, miss.tenant), start, ends));
    }
  }

  void invalidate(const Scope& /*scope*/) {}

 private:
  struct Walk {
    Miss miss;
    Cycles start;
    Cycles ends;
  };

  std::uint32_t ways_;
  Cycles interval_;
  Cycles read_;
  Cycles port_free_{};
  std::deque<Walk> walks_;
};

struct WithCuckooWalker : DefaultPolicy {
  using Walkers = CuckooWalker;
};

}  // namespace parts
