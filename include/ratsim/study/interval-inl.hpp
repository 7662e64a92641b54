#pragma once

#include <boost/math/distributions/students_t.hpp>

#include <algorithm>
#include <cmath>
#include <functional>
#include <numeric>
#include <span>

#include "ratsim/study/interval.hpp"

namespace ratsim {

RATSIM_INLINE Interval interval_of(std::span<const double> samples) {
  // Equal samples must give their own value, which a sum might round.
  if (std::ranges::adjacent_find(samples, std::not_equal_to{}) == samples.end()) {
    return {samples.empty() ? 0 : samples.front()};
  }
  const auto count = static_cast<double>(samples.size());
  const double mean = std::accumulate(samples.begin(), samples.end(), 0.0) / count;
  double squares = 0;
  for (const double sample : samples) {
    squares += (sample - mean) * (sample - mean);
  }
  // Boost's tables for long double overflow under Valgrind, before `main` starts.
  using InDouble = boost::math::policies::policy<boost::math::policies::promote_double<false>>;
  const boost::math::students_t_distribution<double, InDouble> student(count - 1);
  return {mean, quantile(student, 0.975) * std::sqrt(squares / (count - 1) / count)};
}

}  // namespace ratsim
