#pragma once

// The readers that need further libraries, which are slow to compile.
#include <sstream>
#include <string>

#include "ratsim/cli/inputs.hpp"
#include "ratsim/io/astra_yaml.hpp"
#include "ratsim/io/open_workload.hpp"

namespace ratsim::cli {

RATSIM_INLINE NetworkFile load_network(const std::string& name) {
  std::istringstream text(read_text_file(name));
  return {name, astra::read_network(text, name)};
}

RATSIM_INLINE WorkloadLibrary workloads_for(const SettingsArguments& settings) {
  return workload_library(
      {settings.network, [](const std::vector<std::string>& notes) { print_notes(notes); }});
}

}  // namespace ratsim::cli
