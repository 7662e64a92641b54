#include <fmt/format.h>

#include <string>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "ratsim/io/config_json.hpp"

namespace cli {
namespace {

std::string describe(const ratsim::Config& config) {
  const auto row = [](std::string_view key, std::string_view value, std::string_view source,
                      std::string_view meaning) {
    return fmt::format("{:<27} {:<17} {:<8} {}\n", key, value, source, meaning);
  };
  std::string text = row("KEY", "VALUE", "SOURCE", "MEANING");
  for (const ratsim::SettingInfo& info : ratsim::all_settings()) {
    text += row(info.key, ratsim::get(config, info.key), ratsim::source_of(config, info), info.meaning);
  }
  return text;
}

}  // namespace

void config_command(const Arguments& arguments) {
  const ratsim::Config config = load_settings(arguments.settings);
  Outputs({}).finish(arguments.describe ? describe(config) : ratsim::detail::dump(ratsim::to_json(config)));
}

}  // namespace cli
