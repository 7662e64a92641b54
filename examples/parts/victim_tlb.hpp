// An L1 TLB of your own: the stock one, with a small victim buffer beside it.
#pragma once

#include <algorithm>
#include <deque>
#include <ratsim/mmu/link_mmu.hpp>

namespace parts {
using namespace ratsim;

class VictimTlb {
 public:
  VictimTlb(const TableSpec& spec, Setup& setup)
      : main_(spec, setup), most_(setup.count("victim.entries", 8, "Entries of each victim buffer")) {
    setup.add_storage(tlb_storage({.entries = most_, .name = "victim"}, setup.config()));
  }

  const Translation* peek(const Access& access) {
    const auto victim = std::ranges::find_if(victims_, [&](const TlbEntry& e) { return e.serves(access); });
    return victim != victims_.end() ? &victim->translation : main_.peek(access);
  }

  const Translation* lookup(const Access& access) {
    const Translation* const found = main_.lookup(access);
    const Translation* const victim = found == nullptr ? peek(access) : nullptr;
    hits_ += victim != nullptr ? 1U : 0U;
    return found != nullptr ? found : victim;
  }

  std::optional<TlbEntry> fill(const Access& access, const Translation& translation) {
    if (const std::optional<TlbEntry> evicted = main_.fill(access, translation)) {
      victims_.push_back(*evicted);
    }
    if (victims_.size() <= most_) {
      return std::nullopt;
    }
    const TlbEntry oldest = victims_.front();
    victims_.pop_front();
    return oldest;
  }

  void invalidate(const Scope& scope) {
    main_.invalidate(scope);
    std::erase_if(victims_, [&](const TlbEntry& entry) { return entry.in(scope); });
  }

  void report(Counters& counters) const { counters.add("victim.hits", hits_); }

 private:
  StockTlb<> main_;
  std::uint32_t most_;
  std::deque<TlbEntry> victims_;
  std::uint64_t hits_ = 0;
};

struct WithVictimTlb : DefaultPolicy {
  using L1Tlb = VictimTlb;
};

}  // namespace parts
