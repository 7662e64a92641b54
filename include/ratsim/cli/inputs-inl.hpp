#pragma once

#include "ratsim/cli/inputs.hpp"
#include "ratsim/core/cores.hpp"
#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/detail/numbers.hpp"
#include "ratsim/core/settings.hpp"
#include "ratsim/sim/setting_notes.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/workload/generators.hpp"

namespace ratsim::cli {

RATSIM_INLINE std::uint32_t count_or(std::string_view flag, const std::optional<std::string>& text,
                                     std::uint32_t otherwise) {
  return text ? parse_positive_count(flag, *text) : otherwise;
}

RATSIM_INLINE std::vector<std::string> with_settings_files(std::vector<std::string> files,
                                                           const SettingsArguments& arguments) {
  files.push_back(arguments.file.value_or(""));
  files.push_back(arguments.network ? arguments.network->name : "");
  return files;
}

inline Config apply_flags(const SettingsArguments& arguments, Config config,
                          const std::vector<PartSetting>& parts) {
  if (config.parts.empty()) {
    config.parts = parts;
  }
  config = apply_sources(arguments, config, "--");
  if (arguments.pretranslate) {
    blaming("--pretranslate", [&] {
      set(config, "pretranslate.lead", *arguments.pretranslate);
      validate(Config{.pretranslate = {.lead = config.pretranslate.lead}});
    });
  }
  return config;
}

RATSIM_INLINE Config merge_settings(const Arguments& arguments, Config config) {
  const std::vector<PartSetting> parts = arguments.mmu.config_in_force({}).parts;
  config = apply_flags(arguments.settings, config, parts);
  for (const PartSetting& given : config.parts) {
    if (std::ranges::find(parts, given.key, &PartSetting::key) == parts.end()) {
      throw ConfigError(given.key, "belongs to a part that this program does not have");
    }
  }
  return config;
}

RATSIM_INLINE std::uint32_t simulation_threads(const Arguments& arguments) {
  return count_or("--threads", arguments.threads, std::min(all_cores(), 8U));
}

RATSIM_INLINE Experiment with_repeats(const Arguments& arguments, Experiment experiment) {
  experiment.iterations = count_or("--iterations", arguments.iterations, experiment.iterations);
  if (arguments.warmup) {
    experiment.warmup = blaming("--warmup", [&] {
      return static_cast<std::uint32_t>(ratsim::detail::parse_whole(*arguments.warmup, max_iterations));
    });
  }
  experiment.seeds = ratsim::detail::checked_count(
      "--seeds", count_or("--seeds", arguments.seeds, experiment.seeds), ratsim::detail::max_seeds);
  experiment.redraw = experiment.redraw || arguments.redraw;
  return experiment;
}

RATSIM_INLINE Config load_settings(const Arguments& all) {
  const SettingsArguments& arguments = all.settings;
  Config config = merge_settings(all, {});
  const std::string flags = arguments.assignments.empty() ? "" : "--set";
  const std::string sources =
      arguments.file ? *arguments.file + (flags.empty() ? "" : " with ") + flags : flags;
  blaming(sources, [&] { validate(config, all.mmu); });
  print_notes(notes_on(config));
  return config;
}

RATSIM_INLINE WorkloadSpec merge_workload(const WorkloadArguments& arguments,
                                          const SettingsArguments& settings, WorkloadSpec spec) {
  spec.name = arguments.name.value_or(spec.name);
  if (arguments.gpus) {
    // A workload refuses a number of GPUs that no pod can have.
    spec.gpus = blaming("--gpus", [&] { return Workload(parse_count(*arguments.gpus)).gpus(); });
  } else if (settings.network && !spec.gpus && is_generator(spec.name)) {
    spec.gpus = settings.network->content.gpus();
  }
  if (arguments.size) {
    spec.size = blaming("--size", [&] { return parse_byte_count(*arguments.size); });
  }
  for (const auto& [option, value] : arguments.options) {
    spec.options[option] = value;
  }
  return spec;
}

}  // namespace ratsim::cli
