#pragma once

#include <algorithm>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/report/chart.hpp"
#include "ratsim/study/detail/warm_times.hpp"
#include "ratsim/study/studies/study.hpp"

namespace ratsim::detail::hardware {

/// One measurement beside the model.
struct Compared {
  /// Its row of the findings.
  std::string data;
  bool fitted = false;
  Experiment experiment{};
  double measured = 0;
  double simulated = 0;
  /// What those two are, with the unit.
  std::string_view quantity = "time_ns";
};

/// A value of the model that has no measurement to stand beside.
struct Predicted {
  std::string data;
  Experiment experiment{};
  double simulated = 0;
  std::string_view quantity;
};

/// What the parts of the study share and add to.
struct Comparisons {
  const StudyOptions* options;
  std::filesystem::path folder;
  std::vector<Compared> points{};
  std::vector<Predicted> predictions{};
  std::vector<LineChart> charts{};

  /// Under the settings that the user has changed.
  [[nodiscard]] Experiment on_preset(std::string_view name) const {
    Experiment experiment{.config = options->config};
    set(experiment, "preset", name);
    return experiment;
  }

  /// A line for the model, and crosses for what was measured. All of a chart's crosses are one series.
  static void plot(LineChart& chart, const std::string& name, double x, const Compared& point, double scale) {
    for (const bool reference : {false, true}) {
      const std::string own = reference ? "measured" : name;
      if (std::ranges::count(chart.series, own, &Series::name) == 0) {
        chart.series.insert(reference || chart.series.empty() ? chart.series.end() : chart.series.end() - 1,
                            {.name = own, .reference = reference});
      }
      std::ranges::find(chart.series, own, &Series::name)
          ->points.push_back({x, scale * (reference ? point.measured : point.simulated)});
    }
  }
};

}  // namespace ratsim::detail::hardware
