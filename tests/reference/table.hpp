// A set-associative table: a TLB or a walk cache.
#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "integers.hpp"

namespace reference {

struct Key {
  Int tenant = 0;
  Int number = 0;

  bool operator==(const Key&) const = default;
};

class Table {
 public:
  // Zero ways means fully associative.
  Table(Int entries, Int ways, const std::string& policy)
      : entries_(entries), ways_(ways == 0 ? entries : ways), lru_(policy == "lru") {
    if (entries_ < 1 || ways_ < 1 || entries_ % ways_ != 0) {
      throw std::invalid_argument("a table's ways must divide its entries");
    }
    if (policy != "lru" && policy != "fifo") {
      throw std::invalid_argument("unknown policy: " + policy);
    }
  }

  std::optional<Int> look_up(const Key& key) {
    std::vector<Entry>& set = set_of(key);
    const auto found = std::ranges::find(set, key, &Entry::key);
    if (found == set.end()) {
      return std::nullopt;
    }
    const Entry entry = *found;
    if (lru_) {
      set.erase(found);
      set.push_back(entry);
    }
    return entry.value;
  }

  void fill(const Key& key, Int value) {
    if (look_up(key)) {
      return;
    }
    std::vector<Entry>& set = set_of(key);
    if (length(set) == ways_) {
      set.erase(set.begin());
    }
    set.push_back({key, value});
  }

 private:
  struct Entry {
    Key key;
    Int value;
  };

  std::vector<Entry>& set_of(const Key& key) { return sets_[key.number % (entries_ / ways_)]; }

  Int entries_;
  Int ways_;
  bool lru_;
  // Each set lists its next victim first. Neither policy cares which way holds an entry.
  std::map<Int, std::vector<Entry>> sets_;
};

}  // namespace reference
