#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/report/chart.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/report/words.hpp"
#include "ratsim/study/axis.hpp"
#include "ratsim/study/chart_choice.hpp"
#include "ratsim/study/sweep_plan.hpp"
#include "ratsim/study/sweep_result.hpp"

namespace ratsim::detail {

/// An axis of a sweep as the horizontal axis of a chart: to scale if its values are quantities of one kind.
struct Abscissa {
  ChartAxis axis;
  std::map<std::string, double> places{};

  explicit Abscissa(const Axis& varied) : axis{.label = capitalised(in_words(varied.key))} {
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

/// One number of the results, and how it is labelled.
struct Figure {
  std::string field;
  std::string name;
  ChartAxis axis;
};

[[nodiscard]] inline bool any_has(const SweepResult& result, std::string_view field) {
  return std::ranges::any_of(result.points, [field](const PointResult& point) { return point.has(field); });
}

/// Unless the user chooses, size goes along the bottom if it varies, or else the longest axis. The next that
/// has few enough values tells the lines apart. Each combination of the others has charts of its own, all
/// with one range.
class SweepCharts {
 public:
  SweepCharts(const SweepResult& result, const ChartChoice& choice)
      : result_(&result), axes_(&result.sweep.axes) {
    const auto best = [&](const std::string& chosen, std::size_t most, const std::string& taken) {
      const auto rank = [&](const Axis& axis) {
        return std::tuple(axis.key == chosen, axis.key != taken && axis.values.size() <= most,
                          axis.key == "size" && axis.values.size() > 1, axis.values.size());
      };
      const auto found = std::ranges::max_element(*axes_, {}, rank);
      return found->key == chosen || std::get<1>(rank(*found))
                 ? std::optional(static_cast<std::size_t>(found - axes_->begin()))
                 : std::nullopt;
    };
    along_ = best(choice.x, SIZE_MAX, choice.series).value_or(0);
    lines_ = best(choice.series, most_lines, key(along_));
    rows_ = best(choice.series, SIZE_MAX, key(along_));
  }

  [[nodiscard]] std::vector<LineChart> lines(const Figure& figure) const {
    const Abscissa x((*axes_)[along_]);
    const LineChart blank{fmt::format("{} against {}", figure.name, in_words(key(along_))), x.axis,
                          shared(figure, 1), blank_series()};
    return fill(blank, lines_, figure,
                [&](LineChart& chart, const PointResult& point, const std::vector<std::string>& values) {
                  std::vector<ChartPoint>& points =
                      chart.series[lines_ ? position(*lines_, values) : 0].points;
                  const ChartPoint next{.x = x.places.at(values[along_]),
                                        .y = point[figure.field],
                                        .estimated = point.experiment.method == Method::estimate,
                                        .margin = point.interval(figure.field).margin};
                  points.insert(std::ranges::upper_bound(points, next.x, {}, &ChartPoint::x), next);
                });
  }

  /// None unless two keys vary.
  [[nodiscard]] std::vector<HeatMap> heat_maps(const Figure& figure) const {
    const auto count = [this](std::size_t axis) { return (*axes_)[axis].values.size(); };
    if (!rows_ || count(*rows_) < 2 || count(along_) < 2 || count(*rows_) * count(along_) > most_cells) {
      return {};
    }
    const auto side = [this](std::size_t axis) {
      return ChartAxis{.label = capitalised(in_words(key(axis))), .categories = (*axes_)[axis].values};
    };
    const HeatMap blank{
        fmt::format("{} by {} and {}", figure.name, in_words(key(along_)), in_words(key(*rows_))),
        side(along_), side(*rows_), shared(figure, 0),
        std::vector(count(*rows_), std::vector<double>(count(along_), NAN))};
    return fill(blank, rows_, figure,
                [&](HeatMap& chart, const PointResult& point, const std::vector<std::string>& values) {
                  chart.cells[position(*rows_, values)][position(along_, values)] = point[figure.field];
                });
  }

 private:
  static constexpr std::size_t most_lines = 8;
  static constexpr std::size_t most_cells = 4096;

  [[nodiscard]] const std::string& key(std::size_t axis) const { return (*axes_)[axis].key; }

  [[nodiscard]] std::size_t position(std::size_t axis, const std::vector<std::string>& values) const {
    const std::vector<std::string>& choices = (*axes_)[axis].values;
    return static_cast<std::size_t>(std::ranges::find(choices, values[axis]) - choices.begin());
  }

  /// The figure's axis, reaching every point and this many of its margins.
  [[nodiscard]] ChartAxis shared(const Figure& figure, double margins) const {
    std::vector<double> ends;
    for (const PointResult& point : result_->points) {
      if (point.has(figure.field)) {
        const auto [mean, margin] = point.interval(figure.field);
        ends.insert(ends.end(), {mean - margins * margin, mean + margins * margin});
      }
    }
    ChartAxis axis = figure.axis;
    axis.reach = ends.empty() ? ends : std::vector{std::ranges::min(ends), std::ranges::max(ends)};
    return axis;
  }

  /// A copy of `blank` for each combination of the axes that it does not show, in the sweep's order.
  template <Chart Kind, std::invocable<Kind&, const PointResult&, const std::vector<std::string>&> Add>
  [[nodiscard]] std::vector<Kind> fill(const Kind& blank, std::optional<std::size_t> second,
                                       const Figure& figure, Add add) const {
    std::vector<Kind> charts;
    std::map<std::string, std::size_t> by_title;
    for (const PointResult& point : result_->points) {
      const std::vector<std::string> values = values_at(result_->sweep, point.point);
      std::string title = blank.title;
      for (std::size_t axis = 0; axis < values.size(); ++axis) {
        title += axis == along_ || axis == second
                     ? ""
                     : fmt::format(", {}: {}", in_words(key(axis)), values[axis]);
      }
      const auto [found, added] = by_title.emplace(title, charts.size());
      if (added) {
        charts.emplace_back(blank).title = title;
      }
      if (point.has(figure.field)) {
        add(charts[found->second], point, values);
      }
    }
    return charts;
  }

  [[nodiscard]] std::vector<Series> blank_series() const {
    if (!lines_) {
      return {{key(along_) == "workload" ? "all points" : result_->sweep.base.workload.name}};
    }
    std::vector<Series> series;
    for (const std::string& value : (*axes_)[*lines_].values) {
      series.push_back({fmt::format("{}: {}", in_words(key(*lines_)), value)});
    }
    return series;
  }

  const SweepResult* result_;
  const std::vector<Axis>* axes_;
  std::size_t along_ = 0;
  std::optional<std::size_t> lines_;
  std::optional<std::size_t> rows_;
};

}  // namespace ratsim::detail
