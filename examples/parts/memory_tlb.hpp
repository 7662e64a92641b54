// An extra level: a large, slow TLB that is kept in the GPU's memory.
#pragma once

#include <ratsim/mmu/link_mmu.hpp>

namespace parts {
using namespace ratsim;

class MemoryTlb {
 public:
  explicit MemoryTlb(Setup& setup)
      : tlb_({.entries = setup.count("memory_tlb.entries", 4096, "Entries"), .ways = 1, .name = "memory_tlb"},
             setup),
        latency_(setup.latency("memory_tlb.latency", 200_ns, "One lookup")) {}

  void request(const Miss& miss, LevelPort& port) {
    if (const Translation* found = tlb_.lookup(miss.at(port.now()))) {
      ++hits_;
      port.answer(hit(miss, *found, latency_, Outcome::l3_hit));
    } else {
      port.pass(miss.after(latency_));
    }
  }

  void fill(const Fill& fill, LevelPort& port) {
    if (fill.translation && !fill.provisional) {
      tlb_.fill(fill.miss.at(port.now()), *fill.translation);
    }
    port.answer(fill);
  }

  void invalidate(const Scope& scope) { tlb_.invalidate(scope); }
  void report(Counters& counters) const { counters.add("memory_tlb.hits", hits_); }

 private:
  StockTlb<> tlb_;
  Cycles latency_;
  std::uint64_t hits_ = 0;
};

struct WithMemoryTlb : DefaultPolicy {
  using ExtraLevels = Chain<MemoryTlb>;
};

}  // namespace parts
