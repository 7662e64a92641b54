#pragma once

#include <sstream>
#include <string>

#include "ratsim/io/msccl_xml.hpp"
#include "ratsim/io/workload_library.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim::msccl {

[[nodiscard]] inline WorkloadFormat workload_format() {
  const auto recognises = [](WorkloadLibrary& library, const std::string& path) {
    return ratsim::detail::trim(library.text(path)).starts_with('<');
  };
  const auto read_options = [](OptionReader& given) -> WorkloadFormat::Import {
    Options options;
    options.size = given.size(options.size);
    given.choice("placement", options.placement, {"logical", "staged"},
                 "write to the final place, or to staging buffers");
    if (given.applies(given.has("in_place"))) {
      given.choice("in_place", options.in_place.emplace(), {"false", "true"},
                   "share input and output where the schedule allows both ways");
    }
    return [options](const ImportRequest& request) {
      std::istringstream text(request.library->text(request.spec.name));
      const Program program = read_xml(text, request.shown_name());
      request.check_gpus(program.gpus.size(), "the schedule");
      return blaming(request.shown_name(), [&] { return to_workload(program, options, request.config); });
    };
  };
  return {"a schedule", recognises, read_options};
}

}  // namespace ratsim::msccl
