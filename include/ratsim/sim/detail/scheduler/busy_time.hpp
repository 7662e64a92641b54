#pragma once

#include <cstdint>
#include <vector>

#include "ratsim/core/units.hpp"

namespace ratsim::detail {

/// The time in which any of many spells lasts. They begin in order of time, but an end may become known late.
class BusyTime {
 public:
  void begin() {
    if (open_++ == 0) {
      settled_ = total();
      spells_.clear();
    }
  }

  void end(Picoseconds from, Picoseconds to) {
    --open_;
    auto beyond = spells_.end();
    for (; beyond != spells_.begin() && beyond[-1].from > to; --beyond) {
    }
    auto first = beyond;
    for (; first != spells_.begin() && first[-1].to >= from; --first) {
      from = earlier(from, first[-1].from);
      to = later(to, first[-1].to);
    }
    spells_.insert(spells_.erase(first, beyond), {from, to});
  }

  [[nodiscard]] Picoseconds total() const {
    Picoseconds sum = settled_;
    for (const Spell& spell : spells_) {
      sum += spell.to - spell.from;
    }
    return sum;
  }

 private:
  struct Spell {
    Picoseconds from;
    Picoseconds to;
  };

  std::uint64_t open_ = 0;
  Picoseconds settled_{};
  std::vector<Spell> spells_;  // in order, and apart
};

}  // namespace ratsim::detail
