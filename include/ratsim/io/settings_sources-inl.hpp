#pragma once

#include <string>
#include <utility>

#include "ratsim/core/error.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/settings_sources.hpp"
#include "ratsim/sim/presets.hpp"

namespace ratsim {

RATSIM_INLINE Config apply_sources(const SettingsSources& sources, Config config, std::string_view prefix) {
  if (sources.preset) {
    std::vector<PartSetting> parts = std::move(config.parts);
    config = blaming(std::string(prefix) + "preset", [&] { return preset(*sources.preset); });
    config.parts = std::move(parts);
  }
  if (const std::optional<NetworkFile>& file = sources.network) {
    // The file's rate is spread over the stations that the pod ends up with.
    config.pod.stations =
        apply_sources({.file = sources.file, .assignments = sources.assignments}, config, prefix)
            .pod.stations;
    config = blaming(file->name, [&] { return astra::apply_network(file->content, config); });
  }
  if (sources.file) {
    config = read_config(*sources.file, config);
  }
  for (const std::string& assignment : sources.assignments) {
    blaming(std::string(prefix) + "set", [&] { set(config, assignment); });
  }
  return config;
}

}  // namespace ratsim
