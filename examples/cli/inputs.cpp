#include "inputs.hpp"

#include <sstream>

#include "ratsim/io/astra_yaml.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/sim/setting_notes.hpp"
#include "ratsim/sim/validate.hpp"

namespace cli {

using ratsim::detail::blaming;

std::uint32_t parse_count(std::string_view flag, std::string_view text) {
  return blaming(flag, [&] { return ratsim::detail::parse_as<std::uint32_t>(text); });
}

std::uint32_t count_or(std::string_view flag, const std::optional<std::string>& text,
                       std::uint32_t otherwise) {
  return text ? ratsim::detail::checked_count(flag, parse_count(flag, *text)) : otherwise;
}

NetworkFile load_network(const std::string& name) {
  std::istringstream text(ratsim::detail::read_text(name));
  return {name, ratsim::astra::read_network(text, name)};
}

std::vector<std::string> with_settings_files(std::vector<std::string> files,
                                             const SettingsArguments& arguments) {
  files.push_back(arguments.file.value_or(""));
  files.push_back(arguments.network ? arguments.network->name : "");
  return files;
}

ratsim::Config merge_settings(const SettingsArguments& arguments, ratsim::Config config) {
  if (arguments.preset) {
    config = blaming("--preset", [&] { return ratsim::preset(*arguments.preset); });
  }
  if (const std::optional<NetworkFile>& file = arguments.network) {
    // The file's rate is spread over the stations that the pod ends up with.
    SettingsArguments others = arguments;
    others.network.reset();
    config.pod.stations = merge_settings(others, config).pod.stations;
    config = blaming(file->name, [&] { return ratsim::astra::apply_network(file->content, config); });
  }
  if (arguments.file) {
    config = ratsim::read_config(*arguments.file, config);
  }
  for (const std::string& assignment : arguments.assignments) {
    blaming("--set", [&] { ratsim::set(config, assignment); });
  }
  if (arguments.pretranslate) {
    blaming("--pretranslate", [&] {
      ratsim::set(config, "pretranslate.lead", *arguments.pretranslate);
      static_cast<void>(ratsim::detail::pretranslation_lead(config));
    });
  }
  return config;
}

ratsim::Config load_settings(const SettingsArguments& arguments) {
  ratsim::Config config = merge_settings(arguments, {});
  const std::string flags = arguments.assignments.empty() ? "" : "--set";
  const std::string sources =
      arguments.file ? *arguments.file + (flags.empty() ? "" : " with ") + flags : flags;
  blaming(sources, [&] { ratsim::validate(config); });
  print_notes(ratsim::notes_on(config));
  return config;
}

ratsim::TraceReader open_trace(TraceInput& input, const Arguments& arguments, const ratsim::Config& config) {
  ratsim::TraceOptions options{.columns = given_columns(arguments.workload)};
  if (arguments.reorder_window) {
    options.reorder_window = parse_count("--reorder-window", *arguments.reorder_window);
  }
  ratsim::TraceReader trace(input.stream(), input.name(), config, options);
  print_notes(trace.notes());
  return trace;
}

}  // namespace cli
