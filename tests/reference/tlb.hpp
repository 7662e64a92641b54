// An L1, the L2 or the L3: its partitions, and the keys of each page size.
#pragma once

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <vector>

#include "addresses.hpp"
#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"
#include "table.hpp"

namespace reference {

struct Filled {
  Key key;
  std::optional<Entry> evicted;
};

class Tlb {
 public:
  Tlb(const MmuSettings& settings, Shape shape)
      : shifts_(settings.large_page_shifts), coalesce_(settings.coalesce) {
    shifts_.push_back(settings.page_shift);
    std::ranges::sort(shifts_);
    if (shape.entries % settings.way_partitions != 0 || shape.ways % settings.way_partitions != 0) {
      throw std::invalid_argument("partitions must divide a TLB's ways");
    }
    shape.entries /= settings.way_partitions;
    shape.ways /= settings.way_partitions;
    parts_.assign(as_unsigned(settings.way_partitions), Table(shape));
  }

  // Changes nothing.
  [[nodiscard]] std::optional<Entry> peek(const Key& page) const {
    for (const Int shift : shifts_) {
      for (const bool run : {false, true}) {
        const std::optional<Entry> entry = at(parts_, part(page)).peek(key_of(page, shift, run));
        if (entry && covers(entry->range, page)) {
          return entry;
        }
      }
    }
    return std::nullopt;
  }

  std::optional<Entry> look_up(const Key& page) {
    const std::optional<Entry> entry = peek(page);
    return entry ? at(parts_, part(page)).look_up(entry->key) : std::nullopt;
  }

  Filled fill(const Key& page, const Translation& translation) {
    const Key key =
        key_of(page, translation.shift, translation.range.bytes > power_of_two(translation.shift));
    return {key, at(parts_, part(page)).fill({key, translation.range})};
  }

  // Returns the keys that go.
  std::vector<Key> shoot_down(const Scope& scope) {
    std::vector<Key> gone;
    for (Table& table : parts_) {
      const std::vector<Key> keys = table.shoot_down(scope);
      gone.insert(gone.end(), keys.begin(), keys.end());
    }
    return gone;
  }

 private:
  [[nodiscard]] Int part(const Key& page) const { return page.tenant % length(parts_); }

  [[nodiscard]] Key key_of(const Key& page, Int shift, bool run) const {
    return {page.tenant, (npa_of(page) >> shift) / (run ? coalesce_ : 1), shift, page.owner, run};
  }

  std::vector<Int> shifts_;  // smallest first
  Int coalesce_;
  std::vector<Table> parts_;
};

}  // namespace reference
