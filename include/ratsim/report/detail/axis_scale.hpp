#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <set>
#include <string>
#include <vector>

#include "ratsim/core/parse.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/report/chart.hpp"

namespace ratsim::detail {

/// Fits an axis to its values: where each lies, from 0 to 1, and which are labelled.
class AxisScale {
 public:
  struct Tick {
    double place;
    std::string label;
  };

  AxisScale(const ChartAxis& axis, std::vector<double> values)
      : logarithmic_(axis.categories.empty() && (axis.scale == Scale::log || axis.scale == Scale::bytes)) {
    values.insert(values.end(), axis.reach.begin(), axis.reach.end());
    std::erase_if(values, [this](double value) { return !shows(value); });
    if (values.empty() || axis.scale == Scale::linear_from_zero) {
      values.push_back(logarithmic_ ? 1 : 0);
    }
    if (!axis.categories.empty()) {
      fit_categories(axis.categories);
    } else if (logarithmic_) {
      fit_log(std::set(values.begin(), values.end()), axis.scale == Scale::bytes);
    } else {
      fit_linear(std::ranges::min(values), std::ranges::max(values), std::ranges::all_of(values, whole));
    }
  }

  [[nodiscard]] bool shows(double value) const {
    return std::isfinite(value) && (!logarithmic_ || value > 0);
  }
  [[nodiscard]] double place(double value) const {
    return ((logarithmic_ ? std::log2(value) : value) - low_) / (high_ - low_);
  }
  [[nodiscard]] const std::vector<Tick>& ticks() const { return ticks_; }

 private:
  static constexpr std::size_t most_ticks = 14;

  [[nodiscard]] static bool whole(double value) { return value == std::floor(value) && value < 1e18; }

  void fit_categories(const std::vector<std::string>& names) {
    low_ = -0.5;
    high_ = static_cast<double>(names.size()) - 0.5;
    for (std::size_t at = 0; at < names.size(); at += (names.size() - 1) / most_ticks + 1) {
      ticks_.push_back({place(static_cast<double>(at)), names[at]});
    }
  }

  void fit_linear(double least, double most, bool counts) {
    // Values that differ only by rounding are drawn as one.
    if (most - least <= 1e-9 * std::abs(most)) {
      const double margin = most == 0 ? 1 : std::abs(most) / 10;
      least -= most == 0 ? 0 : margin;
      most += margin;
    }
    const double rough = std::max((most - least) / 7, counts && most - least >= 1 ? 1.0 : 0.0);
    const double power = std::pow(10.0, std::floor(std::log10(rough)));
    double step = 10 * power;
    for (const double multiple : {5.0, 2.0, 1.0}) {
      step = multiple * power >= rough ? multiple * power : step;
    }
    const long long first = std::llround(std::floor(least / step + 1e-9));
    const long long last = std::llround(std::ceil(most / step - 1e-9));
    low_ = static_cast<double>(first) * step;
    high_ = static_cast<double>(last) * step;
    const int decimals = std::max(0, static_cast<int>(std::ceil(-std::log10(step) - 1e-9)));
    for (long long index = first; index <= last; ++index) {
      const double value = static_cast<double>(index) * step;
      ticks_.push_back({place(value), grouped(fmt::format("{:.{}f}", value, decimals))});
    }
  }

  void fit_log(std::set<double> values, bool bytes) {
    if (values.size() > most_ticks || !std::ranges::all_of(values, whole)) {
      values = powers_around(*values.begin(), *values.rbegin(), bytes ? 2 : 10);
    }
    const double span = std::log2(*values.rbegin() / *values.begin());
    const double margin = span == 0 ? 1 : span / 30;
    low_ = std::log2(*values.begin()) - margin;
    high_ = std::log2(*values.rbegin()) + margin;
    for (const double value : values) {
      // Labels that would touch are left out.
      if (ticks_.empty() || place(value) - ticks_.back().place >= 0.95 / most_ticks) {
        const std::string number =
            whole(value) ? grouped(fmt::format("{:.0f}", value)) : fmt::format("{:g}", value);
        ticks_.push_back(
            {place(value), bytes && whole(value) ? to_string(Bytes(std::llround(value))) : number});
      }
    }
  }

  [[nodiscard]] static std::set<double> powers_around(double least, double most, double base) {
    const auto exponent = [base](double value) { return std::log2(value) / std::log2(base); };
    std::set<double> powers;
    for (long power = std::lround(std::floor(exponent(least) + 1e-9));
         power <= std::lround(std::ceil(exponent(most) - 1e-9)); ++power) {
      powers.insert(std::pow(base, static_cast<double>(power)));
    }
    return powers;
  }

  bool logarithmic_;
  double low_ = 0;
  double high_ = 1;
  std::vector<Tick> ticks_;
};

}  // namespace ratsim::detail
