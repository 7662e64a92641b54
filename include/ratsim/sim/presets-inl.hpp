#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/detail/strings.hpp"
#include "ratsim/core/error.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/sim/detail/preset_list.hpp"
#include "ratsim/sim/presets.hpp"

namespace ratsim {

RATSIM_INLINE std::vector<Preset> all_presets() {
  std::vector<Preset> presets = {{"paper", "The pod of arXiv 2604.02473"}};
  detail::add_ualink_presets(presets);
  detail::add_nvlink_presets(presets);
  detail::add_amd_preset(presets);
  detail::add_cxl_preset(presets);
  detail::add_iommu_preset(presets);
  return presets;
}

RATSIM_INLINE Config preset(const Preset& described) {
  Config config;
  for (const PresetValue& change : described.values) {
    set(config, change.key, change.value);
  }
  return config;
}

RATSIM_INLINE Config preset(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Preset& known : all_presets()) {
    if (known.name == detail::lower_case(name)) {
      return preset(known);
    }
    names.push_back(known.name);
  }
  throw InputError(
      fmt::format("{} is not a preset; the presets are: {}", detail::quote(name), detail::join(names)));
}

RATSIM_INLINE Preset nearest_preset(const Config& config) {
  const std::vector<Preset> presets = all_presets();
  return *std::ranges::min_element(
      presets, {}, [&](const Preset& known) { return detail::differences(preset(known), config).size(); });
}

RATSIM_INLINE std::vector<SourcedSetting> sources_of(const Config& config, const Preset& base) {
  Config usual = preset(base);
  usual.parts = config.parts;
  std::vector<SourcedSetting> settings;
  for (const SettingInfo& info : all_settings(config)) {
    SourcedSetting& setting = settings.emplace_back(
        SourcedSetting{info, get(config, info.key),
                       base.values.empty() || info.origin == Origin::fitted ? info.origin : Origin::assumed});
    if (setting.value != get(usual, info.key)) {
      setting.origin = Origin::changed;
      continue;
    }
    for (const PresetValue& given : base.values) {
      if (given.key == info.key) {
        setting.origin = given.origin;
        setting.basis = given.basis;
      }
    }
  }
  return settings;
}

}  // namespace ratsim
