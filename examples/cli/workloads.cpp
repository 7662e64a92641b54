#include "workloads.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <initializer_list>
#include <iostream>
#include <sstream>

#include "inputs.hpp"
#include "ratsim/core/detail/digest.hpp"
#include "ratsim/io/msccl_xml.hpp"
#include "ratsim/io/transfer_table.hpp"

namespace cli {
namespace {

using ratsim::InputError;
using ratsim::WorkloadSpec;
using ratsim::detail::blaming;

void allow_only(std::initializer_list<std::string_view> options, const WorkloadSpec& spec,
                std::string_view kind) {
  for (const auto& [option, value] : spec.options) {
    if (std::ranges::find(options, option) == options.end()) {
      throw InputError(
          fmt::format("--{} does not apply to {}", option == "in_place" ? "in-place" : option, kind));
    }
  }
}

/// Whether the option has this value; empty if it is not given.
std::optional<bool> option_is(const WorkloadSpec& spec, const std::string& option, std::string_view value) {
  const auto found = spec.options.find(option);
  return found == spec.options.end() ? std::nullopt : std::optional(found->second == value);
}

ratsim::Imported import_schedule(std::istream& text, const std::string& name, const WorkloadSpec& spec,
                                 const ratsim::Config& config) {
  namespace msccl = ratsim::msccl;
  allow_only({"placement", "in_place"}, spec, "a schedule");
  const msccl::Program program = msccl::read_xml(text, name);
  if (spec.gpus && *spec.gpus != program.gpus.size()) {
    throw InputError(fmt::format("{}: the schedule is for {} GPUs, but --gpus is {}", name,
                                 program.gpus.size(), *spec.gpus));
  }
  const bool staged = option_is(spec, "placement", "staged").value_or(false);
  const msccl::Options options{.size = spec.size.value_or(ratsim::AllToAll{}.size),
                               .placement = staged ? msccl::Placement::staged : msccl::Placement::logical,
                               .in_place = option_is(spec, "in_place", "true")};
  return blaming(name, [&] { return msccl::to_workload(program, options, config); });
}

ratsim::Imported import_text(const std::string& content, const WorkloadSpec& spec,
                             const ratsim::Config& config) {
  const std::string name = spec.name == "-" ? "standard input" : spec.name;
  std::istringstream text(content);
  if (ratsim::detail::trim(content).starts_with('<')) {
    return import_schedule(text, name, spec, config);
  }
  if (ratsim::detail::trim(content).starts_with('{')) {
    throw InputError(
        fmt::format("{}: is JSON; a workload file is an MSCCL XML schedule or a transfer table, and settings "
                    "go to --config",
                    name));
  }
  allow_only({}, spec, "a transfer table");
  if (spec.size) {
    throw InputError("--size does not apply to a transfer table");
  }
  return ratsim::read_transfer_table(text, name, config, spec.gpus);
}

std::string read_workload_file(const std::string& name) {
  if (name == "-") {
    return ratsim::detail::read_text(std::cin, "standard input");
  }
  if (std::error_code error; !std::filesystem::exists(name, error) && !error) {
    throw InputError(fmt::format("{}: is neither a file nor the name of a workload (alltoall)",
                                 name.empty() ? "''" : name));
  }
  return ratsim::detail::read_text(name);
}

}  // namespace

WorkloadSpec merge_workload(const WorkloadArguments& arguments, WorkloadSpec spec) {
  spec.name = arguments.name.value_or(spec.name);
  if (arguments.gpus) {
    const std::uint32_t gpus = parse_count("--gpus", *arguments.gpus);
    spec.gpus = blaming("--gpus", [&] { return ratsim::detail::checked_gpus(gpus); });
  }
  if (arguments.size) {
    spec.size = blaming("--size", [&] { return ratsim::parse_byte_count(*arguments.size); });
  }
  if (arguments.layout) {
    spec.options["layout"] = *arguments.layout;
  }
  if (arguments.placement) {
    spec.options["placement"] = *arguments.placement;
  }
  if (arguments.in_place) {
    spec.options["in_place"] = "true";
  }
  return spec;
}

ratsim::Workload Workloads::make(const WorkloadSpec& spec, const ratsim::Config& config) {
  if (is_generator(spec.name)) {
    allow_only({"layout"}, spec, spec.name);
    return ratsim::generate(spec, config);
  }
  ratsim::Imported imported = import_text(content(spec.name), spec, config);
  const std::scoped_lock lock(mutex_);
  std::erase_if(imported.notes, [this](const std::string& note) { return !noted_.insert(note).second; });
  print_notes(imported.notes);
  return std::move(imported.workload);
}

const std::string& Workloads::content(const std::string& name) {
  const std::scoped_lock lock(mutex_);
  if (!contents_.contains(name)) {
    contents_.emplace(name, is_generator(name) ? "" : read_workload_file(name));
  }
  return contents_.at(name);
}

ratsim::WorkloadFactory Workloads::factory() {
  auto options = ratsim::WorkloadFactory{}.options;
  options["placement"] = {"logical", "staged"};
  options["in_place"] = {"false", "true"};
  return {
      .make = [this](const WorkloadSpec& spec, const ratsim::Config& config) { return make(spec, config); },
      .options = options,
      .fingerprint =
          [this](const std::string& name) {
            return is_generator(name) ? "" : ratsim::detail::Digest(content(name)).text();
          }};
}

}  // namespace cli
