#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <vector>

#include "ratsim/core/error.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {

/// Counts latencies in bounded memory: exactly below 2,048 cycles, and to 0.1% above.
class Histogram {
 public:
  void add(Cycles latency, std::uint64_t times = 1) {
    const std::size_t bucket = bucket_of(static_cast<std::uint64_t>(latency.count()));
    if (bucket >= buckets_.size()) [[unlikely]] {
      grow(bucket + 1);
    }
    buckets_[bucket] += times;
  }

  [[nodiscard]] std::uint64_t count() const {
    std::uint64_t total = 0;
    for (const std::uint64_t in_bucket : buckets_) {
      total += in_bucket;
    }
    return total;
  }

  /// The least latency that `percent` of the samples do not exceed (nearest rank); zero with no samples.
  [[nodiscard]] Cycles percentile(double percent) const {
    if (std::isnan(percent) || percent < 0 || percent > 100) {
      throw InputError("a percentile lies between 0 and 100");
    }
    // Whole parts per billion, so that 99.9% of 1,000 is 999 and not a rounding error above it.
    const auto share = static_cast<std::uint64_t>(std::llround(percent * 1e7));
    const auto rank = static_cast<std::uint64_t>(
        std::max<std::int64_t>(1, detail::scale_up(count(), share, 1'000'000'000)));
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket < buckets_.size(); ++bucket) {
      seen += buckets_[bucket];
      if (seen >= rank) {
        return Cycles(least_in(bucket));
      }
    }
    return {};
  }

  Histogram& operator+=(const Histogram& other) {
    buckets_.resize(std::max(buckets_.size(), other.buckets_.size()));
    for (std::size_t bucket = 0; bucket < other.buckets_.size(); ++bucket) {
      buckets_[bucket] += other.buckets_[bucket];
    }
    return *this;
  }

  /// Takes away an earlier snapshot of the same histogram.
  Histogram& operator-=(const Histogram& earlier) {
    for (std::size_t bucket = 0; bucket < std::min(buckets_.size(), earlier.buckets_.size()); ++bucket) {
      buckets_[bucket] -= earlier.buckets_[bucket];
    }
    while (!buckets_.empty() && buckets_.back() == 0) {
      buckets_.pop_back();
    }
    buckets_.shrink_to_fit();
    return *this;
  }

  friend bool operator==(const Histogram& a, const Histogram& b) {
    for (std::size_t bucket = 0; bucket < std::max(a.buckets_.size(), b.buckets_.size()); ++bucket) {
      if (a.at(bucket) != b.at(bucket)) {
        return false;
      }
    }
    return true;
  }

 private:
  static constexpr unsigned precision_bits = 10;
  static constexpr std::uint64_t exact_below = 2U << precision_bits;

  [[gnu::noinline]] void grow(std::size_t buckets) { buckets_.resize(buckets); }

  [[nodiscard]] static std::size_t bucket_of(std::uint64_t value) {
    if (value < exact_below) {
      return value;
    }
    const auto dropped = static_cast<unsigned>(63 - std::countl_zero(value)) - precision_bits;
    return (std::size_t{dropped} << precision_bits) + (value >> dropped);
  }

  [[nodiscard]] static std::uint64_t least_in(std::size_t bucket) {
    const std::size_t dropped = bucket < exact_below ? 0 : (bucket >> precision_bits) - 1;
    return (bucket - (dropped << precision_bits)) << dropped;
  }

  [[nodiscard]] std::uint64_t at(std::size_t bucket) const {
    return bucket < buckets_.size() ? buckets_[bucket] : 0;
  }

  std::vector<std::uint64_t> buckets_;
};

}  // namespace ratsim
