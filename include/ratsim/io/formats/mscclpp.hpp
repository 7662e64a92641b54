#pragma once

#include <sstream>
#include <string>

#include "ratsim/io/formats/json_workload.hpp"
#include "ratsim/io/mscclpp_json.hpp"
#include "ratsim/workload/mscclpp.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim::mscclpp {

[[nodiscard]] inline WorkloadFormat workload_format() {
  const auto recognises = [](WorkloadLibrary& library, const std::string& path) {
    return is_plan(ratsim::detail::json_in(library, path));
  };
  const auto read_options = [](OptionReader& given) -> WorkloadFormat::Import {
    return [options = Options{.size = given.size(Options{}.size)}](const ImportRequest& request) {
      std::istringstream text(request.library->text(request.spec.name));
      const Plan plan = read_json(text, request.shown_name());
      request.check_gpus(plan.gpus.size(), "the plan");
      return to_workload(plan, options, request.config);
    };
  };
  return {"a plan", recognises, read_options};
}

}  // namespace ratsim::mscclpp
