#include "ratsim/core/detail/time_sorter.hpp"

#include <algorithm>
#include <cstdint>
#include <vector>

#include "ratsim/core/detail/random.hpp"
#include "support/catch.hpp"

namespace {

struct Timed {
  std::uint64_t time;
  std::uint64_t number;

  friend auto operator<=>(const Timed&, const Timed&) = default;
};

std::uint64_t time_of(const Timed& item) { return item.time; }

TEST_CASE("Times that crowd together at several scales are sorted, and equal ones keep their order") {
  ratsim::detail::TimeSorter<Timed, time_of> sorter;
  ratsim::detail::Random random(1);
  for (const std::uint64_t count : {13U, 64U, 300U, 20'000U}) {
    std::vector<Timed> expected;
    expected.reserve(count);
    for (std::uint64_t number = 0; number < count; ++number) {
      expected.push_back({(random.below(2) << 60U) + (random.below(3) << 30U) + random.below(40), number});
    }
    sorter.input().assign(expected);
    std::ranges::sort(expected);
    CHECK(std::ranges::equal(sorter.sorted(), expected));
  }
}

}  // namespace
