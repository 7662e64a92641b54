// Keys, pages and the arithmetic of ranges.
#pragma once

#include <algorithm>
#include <cstdint>

#include "commands.hpp"
#include "integers.hpp"
#include "mmu_types.hpp"

namespace reference {

inline constexpr Int every_source = -1;

// Names a table's entry, or the page of an MSHR.
struct Key {
  Int tenant = 0;
  Int number = 0;
  Int shift = 0;  // of the page size, in a TLB or an MSHR
  Int owner = every_source;

  bool run = false;  // of coalesced pages

  bool operator==(const Key&) const = default;
};

// What a lookup finds: the size of the page, and all that its entry covers.
struct Translation {
  Int shift = 0;
  Range range{};
};

inline Key page_key(const MmuSettings& settings, Int tenant, Int number, Int source) {
  return {tenant, number, settings.page_shift, settings.private_entries ? source : every_source};
}

inline Int npa_of(const Key& page) { return page.number << page.shift; }

// Of the aligned block around a page, in a walk cache or the table of guesses.
inline Key region_key(const Key& page, Int shift) { return {page.tenant, npa_of(page) >> shift}; }

// What docs/structures.md calls the key of a page.
inline std::uint64_t hash_key(const Key& page) {
  return as_unsigned(page.number) + (as_unsigned(page.tenant) << 48U);
}

inline Int end_of(const Range& range) { return range.npa + range.bytes; }

inline Int spa_at(const Range& range, Int npa) { return range.spa + (npa - range.npa); }

inline bool covers(const Range& range, const Key& page) {
  return range.tenant == page.tenant && range.npa <= npa_of(page) && npa_of(page) < end_of(range);
}

// The part of `range` from `begin` to `end`. If there is none, its bytes are 0 or less.
inline Range part_of(const Range& range, Int begin, Int end) {
  const Int npa = std::max(begin, range.npa);
  return {range.tenant, npa, spa_at(range, npa), std::min(end, end_of(range)) - npa};
}

// The aligned block around a page, at no particular SPA.
inline Range block_around(const Key& page, Int shift) {
  return {page.tenant, align_down(npa_of(page), power_of_two(shift)), 0, power_of_two(shift)};
}

inline Translation page_alone(const Key& page, Int frame) {
  return {page.shift, {page.tenant, npa_of(page), frame, power_of_two(page.shift)}};
}

inline bool overlaps(const Range& range, const Scope& scope) {
  if (scope.tenant && *scope.tenant != range.tenant) {
    return false;
  }
  return !scope.bytes || part_of(range, scope.npa, scope.npa + *scope.bytes).bytes > 0;
}

}  // namespace reference
