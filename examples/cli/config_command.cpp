#include <fmt/format.h>

#include <string>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "ratsim/io/config_json.hpp"

namespace cli {
namespace {

std::string describe(const ratsim::Config& config) {
  const ratsim::Config paper;
  const auto row = [](std::string_view key, std::string_view value, std::string_view source,
                      std::string_view meaning) {
    return fmt::format("{:<22} {:<17} {:<8} {}\n", key, value, source, meaning);
  };
  std::string text = row("KEY", "VALUE", "SOURCE", "MEANING");
  for (const ratsim::SettingInfo& info : ratsim::all_settings()) {
    const std::string value = ratsim::get(config, info.key);
    text += row(info.key, value, value == ratsim::get(paper, info.key) ? to_string(info.origin) : "changed",
                info.meaning);
  }
  return text;
}

}  // namespace

void config_command(const Arguments& arguments) {
  const ratsim::Config config = load_settings(arguments.settings);
  Outputs({}).finish(arguments.describe ? describe(config) : ratsim::to_json(config).dump(2) + "\n");
}

}  // namespace cli
