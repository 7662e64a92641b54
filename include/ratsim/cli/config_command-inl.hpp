#pragma once

#include <fmt/format.h>

#include <string>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/sim/presets.hpp"

namespace ratsim::cli {

inline std::string describe(const Config& config, const std::optional<std::string>& name) {
  const auto row = [](std::string_view key, std::string_view value, std::string_view source,
                      std::string_view meaning) {
    return fmt::format("{:<30} {:<17} {:<8} {}\n", key, value, source, meaning);
  };
  std::string text = row("KEY", "VALUE", "SOURCE", "MEANING");
  const Preset base = nearest_preset(name ? preset(*name) : Config());
  for (const SourcedSetting& setting : sources_of(config, base)) {
    text +=
        row(setting.info.key, setting.value, to_string(setting.origin),
            fmt::format("{}{}{}", setting.info.meaning, setting.basis.empty() ? "" : ". ", setting.basis));
  }
  return text;
}

inline std::string list_presets() {
  std::string text;
  for (const Preset& preset : all_presets()) {
    text += fmt::format("{:<14}{}\n", preset.name, preset.meaning);
  }
  return text;
}

RATSIM_INLINE void config_command(const Arguments& arguments) {
  const Config config = arguments.mmu.config_in_force(load_settings(arguments));
  if (arguments.list_presets) {
    Outputs({}).finish(list_presets());
    return;
  }
  Outputs({}).finish(arguments.describe ? describe(config, arguments.settings.preset)
                                        : dump(to_json(config)));
}

}  // namespace ratsim::cli
