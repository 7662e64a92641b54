#include "inputs.hpp"

#include <fmt/format.h>

#include <concepts>
#include <filesystem>
#include <iostream>
#include <sstream>

#include "ratsim/io/config_json.hpp"
#include "ratsim/io/msccl_xml.hpp"
#include "ratsim/io/transfer_table.hpp"
#include "ratsim/sim/validate.hpp"
#include "ratsim/workload/alltoall.hpp"

namespace cli {
namespace {

using ratsim::InputError;

/// Gives an error the name of the flag or file that caused it.
template <std::invocable Action>
auto blaming(std::string_view cause, Action&& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}: {}", cause, error.what()));
  }
}

void refuse_if(bool given, std::string_view flag, std::string_view workload) {
  if (given) {
    throw InputError(fmt::format("{} does not apply to {}", flag, workload));
  }
}

void refuse_schedule_flags(const WorkloadArguments& arguments, std::string_view workload) {
  refuse_if(arguments.placement.has_value(), "--placement", workload);
  refuse_if(arguments.in_place, "--in-place", workload);
}

std::optional<ratsim::GpuId> gpus_of(const WorkloadArguments& arguments) {
  if (!arguments.gpus) {
    return std::nullopt;
  }
  const std::uint32_t gpus = parse_count("--gpus", *arguments.gpus);
  return blaming("--gpus", [&] { return ratsim::detail::checked_gpus(gpus); });
}

ratsim::Bytes size_of(const WorkloadArguments& arguments) {
  return blaming("--size", [&] { return ratsim::parse_byte_count(arguments.size.value_or("1MiB")); });
}

ratsim::Workload generate_alltoall(const WorkloadArguments& arguments, const ratsim::Config& config) {
  refuse_schedule_flags(arguments, "alltoall");
  return ratsim::alltoall(
      {.gpus = gpus_of(arguments).value_or(ratsim::AllToAll{}.gpus),
       .size = size_of(arguments),
       .chunk_alignment = arguments.layout == "paged" ? std::optional(config.mmu.page_size) : std::nullopt});
}

ratsim::Imported import_schedule(std::istream& text, const std::string& name,
                                 const WorkloadArguments& arguments, const ratsim::Config& config) {
  namespace msccl = ratsim::msccl;
  const msccl::Program program = msccl::read_xml(text, name);
  if (const std::optional<ratsim::GpuId> gpus = gpus_of(arguments); gpus && *gpus != program.gpus.size()) {
    throw InputError(
        fmt::format("{}: the schedule is for {} GPUs, but --gpus is {}", name, program.gpus.size(), *gpus));
  }
  const msccl::Options options{
      .size = size_of(arguments),
      .placement = arguments.placement == "staged" ? msccl::Placement::staged : msccl::Placement::logical,
      .in_place = arguments.in_place ? std::optional(true) : std::nullopt};
  return blaming(name, [&] { return msccl::to_workload(program, options, config); });
}

ratsim::Imported import_stream(std::istream& stream, const std::string& name,
                               const WorkloadArguments& arguments, const ratsim::Config& config) {
  refuse_if(arguments.layout.has_value(), "--layout", "a file");
  std::istringstream text(ratsim::detail::read_text(stream, name));
  const std::string_view content = ratsim::detail::trim(text.view());
  if (content.starts_with('<')) {
    return import_schedule(text, name, arguments, config);
  }
  if (content.starts_with('{')) {
    throw InputError(
        fmt::format("{}: is JSON; a workload file is an MSCCL XML schedule or a transfer table, and settings "
                    "go to --config",
                    name));
  }
  refuse_schedule_flags(arguments, "a transfer table");
  refuse_if(arguments.size.has_value(), "--size", "a transfer table");
  return ratsim::read_transfer_table(text, name, config, gpus_of(arguments));
}

ratsim::Imported import_file(const WorkloadArguments& arguments, const ratsim::Config& config) {
  if (arguments.name == "-") {
    return import_stream(std::cin, "standard input", arguments, config);
  }
  if (std::error_code error; !std::filesystem::exists(arguments.name, error) && !error) {
    throw InputError(
        fmt::format("{}: is neither a file nor the name of a workload (alltoall)", arguments.name));
  }
  std::ifstream file = ratsim::detail::open_input(arguments.name);
  return import_stream(file, arguments.name, arguments, config);
}

}  // namespace

std::uint32_t parse_count(std::string_view flag, std::string_view text) {
  return blaming(flag, [&] { return ratsim::detail::parse_as<std::uint32_t>(text); });
}

ratsim::Config load_settings(const SettingsArguments& arguments) {
  ratsim::Config config = blaming("--preset", [&] { return ratsim::preset(arguments.preset); });
  if (arguments.file) {
    config = ratsim::read_config(*arguments.file, config);
  }
  for (const std::string& assignment : arguments.assignments) {
    blaming("--set", [&] { ratsim::set(config, assignment); });
  }
  const std::string flags = arguments.assignments.empty() ? "" : "--set";
  const std::string sources =
      arguments.file ? *arguments.file + (flags.empty() ? "" : " with ") + flags : flags;
  blaming(sources, [&] { ratsim::validate(config); });
  return config;
}

ratsim::Workload load_workload(const WorkloadArguments& arguments, const ratsim::Config& config) {
  if (arguments.name == "alltoall") {
    return generate_alltoall(arguments, config);
  }
  ratsim::Imported imported = import_file(arguments, config);
  print_notes(imported.notes);
  return std::move(imported.workload);
}

void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    std::cerr << "ratsim: note: " << note << '\n';
  }
}

}  // namespace cli
