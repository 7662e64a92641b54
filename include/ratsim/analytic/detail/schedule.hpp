#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>

#include "ratsim/analytic/detail/round.hpp"
#include "ratsim/analytic/estimate_result.hpp"

namespace ratsim::detail::analytic {

[[nodiscard]] inline Picoseconds whole_picoseconds(Nanos time) {
  if (time.count() * 1e3 > static_cast<double>(max_ticks)) {
    throw InputError("the run would take longer than can be represented, 2^60 ps");
  }
  return Picoseconds(std::llround(time.count() * 1e3));
}

[[nodiscard]] inline Nanos copy_time(Bytes bytes, const Config& config) {
  return config.gpu.copy_bandwidth ? time_for(real(bytes), *config.gpu.copy_bandwidth) : Nanos{};
}

/// The parts of a run's critical path, each charged to a resource.
class Schedule {
 public:
  void add(const Bound& translated, Nanos ideal) {
    time_ += translated.time;
    ideal_ += ideal;
    spent_[static_cast<std::size_t>(translated.bottleneck)] += translated.time;
    added_[static_cast<std::size_t>(translated.added_by)] += translated.time - ideal;
  }

  /// Takes as long with translation as without.
  void pass(const Bound& bound) { add(bound, bound.time); }

  /// Adds a round's requests to the means, whether or not it is on the critical path.
  void count(const Round& round, double times) {
    const double requests = times * round.requests;
    requests_ += requests;
    latency_ += requests * round.latency;
    round_trip_ += requests * round.round_trip;
  }

  [[nodiscard]] Nanos time() const { return time_; }
  [[nodiscard]] Nanos ideal() const { return ideal_; }

  /// Becomes the slower of two runs that go side by side.
  void join(const Schedule& other) {
    if (other.time_ > time_) {
      time_ = other.time_;
      spent_ = other.spent_;
      added_ = other.added_;
    }
    ideal_ = std::max(ideal_, other.ideal_);
    requests_ += other.requests_;
    latency_ += other.latency_;
    round_trip_ += other.round_trip_;
  }

  [[nodiscard]] Estimate result() const {
    Estimate result;
    result.ideal_time = whole_picoseconds(ideal_);
    result.time = result.ideal_time + whole_picoseconds(std::max(Nanos{}, time_ - ideal_));
    result.translation_latency = whole_picoseconds(latency_ / std::max(1.0, requests_));
    result.round_trip = whole_picoseconds(round_trip_ / std::max(1.0, requests_));
    result.bottleneck = largest(spent_);
    result.added_by = result.added() > 0_ps ? largest(added_) : Resource::none;
    static_cast<void>(whole_picoseconds(time_));
    return result;
  }

 private:
  using ByResource = std::array<Nanos, resource_words.size()>;

  [[nodiscard]] static Resource largest(ByResource times) {
    times[static_cast<std::size_t>(Resource::none)] = {};
    return static_cast<Resource>(std::ranges::max_element(times) - times.begin());
  }

  Nanos time_{};
  Nanos ideal_{};
  ByResource spent_{};
  ByResource added_{};
  double requests_ = 0;
  Nanos latency_{};
  Nanos round_trip_{};
};

}  // namespace ratsim::detail::analytic
