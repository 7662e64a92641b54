// "Stock policies" of docs/policies.md: one table's choice of victims.
#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "integers.hpp"

namespace reference {

class Replacement {
 public:
  Replacement(const std::string& policy, Int sets, Int ways, Int seed)
      : kind_(kind_of(policy)), sets_(sets), ways_(ways), seed_(seed) {
    if (kind_ == Kind::plru && !std::has_single_bit(as_unsigned(ways))) {
      throw std::invalid_argument("plru needs a power of two of ways");
    }
    if (kind_ == Kind::drrip && sets < 2) {
      throw std::invalid_argument("drrip needs two sets");
    }
  }

  void hit(Int set, Int way) {
    Way& state = at(set_of(set).ways, way);
    state.used = ++time_;
    state.referenced = true;
    state.age = 0;
    turn_tree(set, way, false);
  }

  // Of a key that was absent.
  void fill(Int set, Int way) {
    ++time_;
    at(set_of(set).ways, way) = {.filled = time_, .used = time_, .referenced = false, .age = first_age(set)};
    turn_tree(set, way, false);
  }

  void invalidate(Int set, Int way) { turn_tree(set, way, true); }

  // Of a full set.
  Int victim(Int number) {
    Set& set = set_of(number);
    switch (kind_) {
      case Kind::lru:
        return std::ranges::min_element(set.ways, {}, &Way::used) - set.ways.begin();
      case Kind::fifo:
        return std::ranges::min_element(set.ways, {}, &Way::filled) - set.ways.begin();
      case Kind::clock:
        return sweep(set);
      case Kind::plru:
        return follow_tree(set);
      case Kind::random:
        return static_cast<Int>(mix(mix(as_unsigned(seed_)) + as_unsigned(victims_++)) % as_unsigned(ways_));
      default:
        return age_until_oldest(set);
    }
  }

 private:
  enum class Kind { lru, fifo, clock, plru, random, srrip, brrip, drrip };

  // All policies' state is kept, and each reads only its own.
  struct Way {
    Int filled = 0;
    Int used = 0;
    bool referenced = false;
    Int age = 0;
  };

  struct Set {
    std::vector<Way> ways{};
    Int hand = 0;
    std::vector<Int> tree{};  // node n has children 2n and 2n + 1, and way w is node ways + w
  };

  static Kind kind_of(const std::string& policy) {
    static const std::map<std::string, Kind> kinds{
        {"lru", Kind::lru},       {"fifo", Kind::fifo},   {"clock", Kind::clock}, {"plru", Kind::plru},
        {"random", Kind::random}, {"srrip", Kind::srrip}, {"brrip", Kind::brrip}, {"drrip", Kind::drrip}};
    if (!kinds.contains(policy)) {
      throw std::invalid_argument("unknown policy: " + policy);
    }
    return kinds.at(policy);
  }

  Set& set_of(Int number) {
    Set& set = state_[number];
    set.ways.resize(as_unsigned(ways_));
    set.tree.resize(as_unsigned(ways_));
    return set;
  }

  Int sweep(Set& set) const {
    while (at(set.ways, set.hand).referenced) {
      at(set.ways, set.hand).referenced = false;
      set.hand = (set.hand + 1) % ways_;
    }
    const Int way = set.hand;
    set.hand = (way + 1) % ways_;
    return way;
  }

  void turn_tree(Int number, Int way, bool towards) {
    Set& set = set_of(number);
    for (Int node = ways_ + way; node > 1; node /= 2) {
      at(set.tree, node / 2) = towards ? node % 2 : 1 - node % 2;
    }
  }

  [[nodiscard]] Int follow_tree(const Set& set) const {
    Int node = 1;
    while (node < ways_) {
      node = 2 * node + at(set.tree, node);
    }
    return node - ways_;
  }

  static Int age_until_oldest(Set& set) {
    while (std::ranges::find(set.ways, 3, &Way::age) == set.ways.end()) {
      for (Way& way : set.ways) {
        ++way.age;
      }
    }
    return std::ranges::find(set.ways, 3, &Way::age) - set.ways.begin();
  }

  Int first_age(Int set) {
    const bool bimodal = kind_ == Kind::drrip ? duel(set) : kind_ == Kind::brrip;
    if (!bimodal) {
      return 2;
    }
    return ++bimodal_fills_ % 32 == 0 ? 2 : 3;
  }

  // Whether this fill of a drrip table is as brrip's.
  bool duel(Int set) {
    const Int leaders = std::clamp<Int>(sets_ / 4, 1, 32);
    for (Int i = 0; i < leaders; ++i) {
      if (set == i * (sets_ / leaders)) {
        counter_ = std::min<Int>(counter_ + 1, 1023);
        return false;
      }
      if (set == i * (sets_ / leaders) + 1) {
        counter_ = std::max<Int>(counter_ - 1, 0);
        return true;
      }
    }
    return counter_ > 511;
  }

  Kind kind_;
  Int sets_;
  Int ways_;
  Int seed_;
  std::map<Int, Set> state_;
  Int time_ = 0;
  Int victims_ = 0;
  Int bimodal_fills_ = 0;
  Int counter_ = 511;
};

}  // namespace reference
