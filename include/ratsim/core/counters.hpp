#pragma once

#include <concepts>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>

namespace ratsim {

/// Counts by name, in order of name. Parts that count under one name add up.
class Counters {
 public:
  void add(std::string_view name, std::uint64_t count) { counts_[std::string(name)] += count; }

  /// Zero for a name that nothing counts under.
  [[nodiscard]] std::uint64_t operator[](std::string_view name) const {
    const auto found = counts_.find(std::string(name));
    return found == counts_.end() ? 0 : found->second;
  }

  [[nodiscard]] bool empty() const { return counts_.empty(); }
  [[nodiscard]] auto begin() const { return counts_.begin(); }
  [[nodiscard]] auto end() const { return counts_.end(); }

  Counters& operator+=(const Counters& other) {
    for (const auto& [name, count] : other) {
      counts_[name] += count;
    }
    return *this;
  }
  Counters& operator-=(const Counters& earlier) {
    for (const auto& [name, count] : earlier) {
      counts_[name] -= count;
    }
    return *this;
  }
  friend bool operator==(const Counters&, const Counters&) = default;

 private:
  std::map<std::string, std::uint64_t> counts_;
};

/// A part that has counters of its own. It adds its totals so far.
template <class T>
concept Counting = requires(const T& part, Counters& counters) { part.report(counters); };

/// For a part that holds other parts, which may or may not count.
template <std::copyable Part>
void report_counters(const Part& part, Counters& counters) {
  static_assert(Counting<Part> || !requires { &Part::report; }, "write `void report(Counters&) const`");
  if constexpr (Counting<Part>) {
    part.report(counters);
  }
}

}  // namespace ratsim
