// What the command line can say.
#pragma once

#include <optional>
#include <string>
#include <vector>

namespace cli {

struct SettingsArguments {
  std::string preset = "paper";
  std::optional<std::string> file;
  std::vector<std::string> assignments;
};

struct WorkloadArguments {
  std::string name;
  std::optional<std::string> gpus;
  std::optional<std::string> size;
  std::optional<std::string> layout;
  std::optional<std::string> placement;
  bool in_place = false;
};

struct Arguments {
  SettingsArguments settings;
  WorkloadArguments workload;
  std::string trace_in;
  std::optional<std::string> reorder_window;
  std::string iterations = "1";
  std::string threads = "1";
  bool json = false;
  bool describe = false;
  std::optional<std::string> requests_out;
  std::optional<std::string> trace_out;
};

void run_command(const Arguments& arguments);
void replay_command(const Arguments& arguments);
void config_command(const Arguments& arguments);

}  // namespace cli
