#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/report/chart.hpp"
#include "ratsim/study/axis.hpp"
#include "ratsim/study/sweep_plan.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim::detail {

/// An axis of a sweep as the horizontal axis of a chart: to scale if its values are quantities of one kind.
struct Abscissa {
  ChartAxis axis;
  std::map<std::string, double> places{};

  explicit Abscissa(const Axis& varied) : axis{.label = varied.key} {
    if (const std::vector<RangeValue> values = quantities(varied); !values.empty()) {
      place_to_scale(varied, values);
      return;
    }
    axis.categories = varied.values;
    for (const std::string& value : varied.values) {
      places.emplace(value, static_cast<double>(places.size()));
    }
  }

 private:
  [[nodiscard]] static std::vector<RangeValue> quantities(const Axis& varied) {
    std::vector<RangeValue> values;
    try {
      for (const std::string& text : varied.values) {
        values.push_back(range_value(varied.key, text));
      }
    } catch (const InputError&) {
      return {};
    }
    const auto differs = [&](const RangeValue& value) { return value.print != values.front().print; };
    return varied.key == "workload" || std::ranges::any_of(values, differs) ? std::vector<RangeValue>()
                                                                            : values;
  }

  void place_to_scale(const Axis& varied, const std::vector<RangeValue>& values) {
    const auto is = [&](std::string (*print)(std::uint64_t)) { return values.front().print == print; };
    const std::uint64_t least = std::ranges::min(values, {}, &RangeValue::count).count;
    const std::uint64_t most = std::ranges::max(values, {}, &RangeValue::count).count;
    Unit unit{"", 1};
    for (const auto& [print, shown] : {std::pair{&print_as<Picoseconds>, Unit{" (ns)", 1000}},
                                       std::pair{&print_as<Cycles>, Unit{" (cycles)", 1}},
                                       std::pair{&print_as<Hertz>, Unit{" (MHz)", 1'000'000}},
                                       std::pair{&print_as<BitsPerSecond>, Unit{" (Gb/s)", 1'000'000'000}},
                                       std::pair{&print_as<Bytes>, Unit{least == 0 ? " (bytes)" : "", 1}}}) {
      unit = is(print) ? shown : unit;
    }
    axis.label += unit.name;
    if (least > 0 && is(print_as<Bytes>)) {
      axis.scale = Scale::bytes;
    } else if (least > 0 && most / 8 >= least) {
      axis.scale = Scale::log;
    }
    for (std::size_t at = 0; at < values.size(); ++at) {
      places[varied.values[at]] = ratio(values[at].count, unit.scale);
    }
  }
};

/// Size goes along the bottom if it varies, or else the longest axis. The next that has few enough values
/// tells the lines apart, and each combination of the others has charts of its own.
class SweepCharts {
 public:
  explicit SweepCharts(const SweepResult& result) : result_(&result) {
    const std::vector<Axis>& axes = result.sweep.axes;
    const auto rank = [&](std::size_t axis) {
      return std::pair(axes[axis].key == "size" && axes[axis].values.size() > 1, axes[axis].values.size());
    };
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      along_ = rank(axis) > rank(along_) ? axis : along_;
    }
    for (std::size_t axis = 0; axis < axes.size(); ++axis) {
      if (axis != along_ && axes[axis].values.size() <= most_lines &&
          (!lines_ || rank(axis) > rank(*lines_))) {
        lines_ = axis;
      }
    }
  }

  /// One for each combination, in the sweep's order.
  [[nodiscard]] std::vector<LineChart> of(std::string_view field, std::string_view name,
                                          const ChartAxis& y) const {
    const std::vector<Axis>& axes = result_->sweep.axes;
    const Abscissa x(axes[along_]);
    std::vector<LineChart> charts;
    std::map<std::string, std::size_t> by_title;
    for (const PointResult& point : result_->points) {
      const std::vector<std::string> values = values_at(result_->sweep, point.point);
      std::string title = fmt::format("{} against {}", name, axes[along_].key);
      for (std::size_t axis = 0; axis < axes.size(); ++axis) {
        title += axis == along_ || axis == lines_ ? "" : fmt::format(", {}={}", axes[axis].key, values[axis]);
      }
      const auto [found, added] = by_title.emplace(title, charts.size());
      if (added) {
        charts.push_back({title, x.axis, y, blank_series()});
      }
      if (point.result.contains(std::string(field.substr(0, field.find('.'))))) {
        std::vector<ChartPoint>& points = charts[found->second].series[line_of(values)].points;
        const ChartPoint next{x.places.at(values[along_]), point[field],
                              point.experiment.method == Method::estimate};
        points.insert(std::ranges::upper_bound(points, next.x, {}, &ChartPoint::x), next);
      }
    }
    return charts;
  }

 private:
  static constexpr std::size_t most_lines = 8;

  [[nodiscard]] std::vector<Series> blank_series() const {
    if (!lines_) {
      return {
          {result_->sweep.axes[along_].key == "workload" ? "all points" : result_->sweep.base.workload.name}};
    }
    const Axis& axis = result_->sweep.axes[*lines_];
    std::vector<Series> series;
    series.reserve(axis.values.size());
    for (const std::string& value : axis.values) {
      series.push_back({fmt::format("{}={}", axis.key, value)});
    }
    return series;
  }

  [[nodiscard]] std::size_t line_of(const std::vector<std::string>& values) const {
    if (!lines_) {
      return 0;
    }
    const std::vector<std::string>& choices = result_->sweep.axes[*lines_].values;
    return static_cast<std::size_t>(std::ranges::find(choices, values[*lines_]) - choices.begin());
  }

  const SweepResult* result_;
  std::size_t along_ = 0;
  std::optional<std::size_t> lines_;
};

}  // namespace ratsim::detail
