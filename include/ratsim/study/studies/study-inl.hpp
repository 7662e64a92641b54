#pragma once

#include <algorithm>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/cores.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/mmu/model.hpp"
#include "ratsim/report/report.hpp"
#include "ratsim/study/progress.hpp"
#include "ratsim/study/studies/study.hpp"
#include "ratsim/study/sweep_json.hpp"

namespace ratsim {

RATSIM_INLINE Json to_json(const StudyResult& result) {
  Json json = {{"schema_version", sweep_schema_version}, {"points", Json::array()}};
  for (const PointResult& point : result.points) {
    json["points"].push_back(to_json(point));
  }
  return json;
}

RATSIM_INLINE std::string summary(const StudyResult& result) {
  // Rows of a few short cells read best as a table, and sentences as a list.
  constexpr std::size_t line = 120;
  const std::string table = to_text(result.findings);
  if (std::ranges::all_of(detail::split(table, "\n"),
                          [](std::string_view row) { return row.size() <= line; })) {
    return result.caption + (result.caption.empty() ? "" : "\n\n") + table;
  }
  std::string text;
  for (const std::vector<std::string>& row : result.findings.rows) {
    text += fmt::format("{}\n", row.front());
    for (std::size_t column = 1; column < row.size(); ++column) {
      text += fmt::format("  {:<11}{}\n", result.findings.columns.at(column), row[column]);
    }
  }
  return text;
}

}  // namespace ratsim
