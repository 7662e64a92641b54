#include "workloads.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <iostream>
#include <iterator>
#include <sstream>

#include "inputs.hpp"
#include "ratsim/io/chakra_et.hpp"
#include "ratsim/io/gzip.hpp"
#include "ratsim/io/msccl_xml.hpp"
#include "ratsim/io/mscclpp_json.hpp"
#include "ratsim/io/transfer_table.hpp"
#include "ratsim/study/jobs_json.hpp"

namespace cli {
namespace {

namespace fs = std::filesystem;
using ratsim::InputError;
using ratsim::WorkloadSpec;
using ratsim::detail::blaming;
using ratsim::detail::OptionReader;

std::string shown(const std::string& name) { return name == "-" ? "standard input" : name; }

void check_gpus(const WorkloadSpec& spec, std::size_t gpus, std::string_view what) {
  if (spec.gpus && *spec.gpus != gpus) {
    throw InputError(
        fmt::format("{}: {} is for {} GPUs, but --gpus is {}", shown(spec.name), what, gpus, *spec.gpus));
  }
}

ratsim::Imported import_schedule(std::istream& text, const WorkloadSpec& spec, const ratsim::Config& config) {
  namespace msccl = ratsim::msccl;
  OptionReader given(spec, config);
  msccl::Options options;
  options.size = given.size(options.size);
  given.choice("placement", options.placement, {"logical", "staged"});
  if (given.has("in_place")) {
    given.choice("in_place", options.in_place.emplace(), {"false", "true"});
  }
  given.finish("a schedule");
  const msccl::Program program = msccl::read_xml(text, shown(spec.name));
  check_gpus(spec, program.gpus.size(), "the schedule");
  return blaming(shown(spec.name), [&] { return msccl::to_workload(program, options, config); });
}

ratsim::Imported import_plan(std::istream& text, const WorkloadSpec& spec, const ratsim::Config& config) {
  namespace mscclpp = ratsim::mscclpp;
  OptionReader given(spec, config);
  const mscclpp::Options options{.size = given.size(mscclpp::Options{}.size)};
  given.finish("a plan");
  const mscclpp::Plan plan = mscclpp::read_json(text, shown(spec.name));
  check_gpus(spec, plan.gpus.size(), "the plan");
  return mscclpp::to_workload(plan, options, config);
}

/// A folder, one rank's file, or the prefix of the ranks' files. A pipe is not looked into, as that would use
/// it up.
bool is_chakra(const std::string& name) {
  std::error_code ignored;
  if (!fs::is_regular_file(name, ignored)) {
    return fs::is_directory(name, ignored) || fs::exists(name + ".0.et", ignored) ||
           fs::exists(name + ".0.et.gz", ignored);
  }
  std::ifstream file = ratsim::detail::open_input(name);
  ratsim::GzipStream bytes(file, name);
  std::string head(4096, '\0');
  head.resize(static_cast<std::size_t>(bytes.read(head.data(), std::ssize(head)).gcount()));
  return ratsim::chakra::is_trace(head);
}

/// A folder counts only if it holds a trace, as a sweep's results may well be named after their generator.
bool names_workload_file(const std::string& name) {
  std::error_code ignored;
  return fs::is_directory(name, ignored) ? !ratsim::chakra::detail::sets_in(name).empty()
                                         : fs::is_regular_file(name, ignored) || is_chakra(name);
}

ratsim::Json json_in(const std::string& text, const std::string& name) {
  return blaming(shown(name), [&] { return ratsim::detail::parse_json(text); });
}

bool is_jobs(const std::string& text, const std::string& name) {
  return ratsim::detail::looks_like_json(text) && json_in(text, name).contains("jobs");
}

std::vector<ratsim::JobSpec> jobs_in(const std::string& text, const std::string& name,
                                     const ratsim::WorkloadFactory& factory) {
  const ratsim::Json json = json_in(text, name);
  return blaming(shown(name),
                 [&] { return ratsim::jobs_from_json(json, fs::path(name).parent_path(), factory); });
}

}  // namespace

std::vector<ratsim::WorkloadOption> workload_options() {
  std::vector<ratsim::WorkloadOption> options = ratsim::generator_options();
  options.push_back({"placement",
                     "",
                     {"logical", "staged"},
                     "MSCCL: write to the final place (default), or to staging buffers"});
  options.push_back({"in_place",
                     "",
                     {"false", "true"},
                     "MSCCL: share input and output where the schedule allows both ways"});
  options.push_back({"columns", "NAMES", {}, columns_meaning});
  options.push_back({"mirror", "N", {}, "Chakra: run a trace of one rank on this many GPUs"});
  options.push_back(
      {"element_size", "SIZE", {}, "Chakra: bytes in one unit of comm_size, for STAGE (default 1)"});
  options.push_back({"comm_groups", "FILE", {}, "Chakra: the communicator groups (default PREFIX.json)"});
  return options;
}

bool is_json_workload(const std::string& text) {
  try {
    const ratsim::Json json = ratsim::detail::parse_json(text);
    return ratsim::mscclpp::is_plan(json) || json.contains("jobs");
  } catch (const InputError&) {
    return false;
  }
}

WorkloadSpec merge_workload(const WorkloadArguments& arguments, const SettingsArguments& settings,
                            WorkloadSpec spec) {
  spec.name = arguments.name.value_or(spec.name);
  if (arguments.gpus) {
    const std::uint32_t gpus = parse_count("--gpus", *arguments.gpus);
    spec.gpus = blaming("--gpus", [&] { return ratsim::detail::checked_gpus(gpus); });
  } else if (settings.network && !spec.gpus && ratsim::is_generator(spec.name)) {
    spec.gpus = settings.network->content.gpus();
  }
  if (arguments.size) {
    spec.size = blaming("--size", [&] { return ratsim::parse_byte_count(*arguments.size); });
  }
  for (const auto& [option, value] : arguments.options) {
    spec.options[option] = value;
  }
  return spec;
}

ratsim::Workload Workloads::make(const WorkloadSpec& spec, const ratsim::Config& config) {
  if (ratsim::is_generator(spec.name) && names_workload_file(spec.name)) {
    throw InputError(fmt::format("{0}: is both a generator and a file or trace here; write ./{0} or {1}{0}",
                                 spec.name, ratsim::generator_prefix));
  }
  ratsim::Workload workload = open(spec, config, network_ ? &*network_ : nullptr);
  if (network_) {
    blaming(network_->name, [&] { ratsim::astra::check_workload(network_->content, workload); });
  }
  return workload;
}

ratsim::Workload Workloads::open(const WorkloadSpec& spec, const ratsim::Config& config,
                                 const NetworkFile* network) {
  const auto generate = [&] {
    std::vector<std::string> notes;
    ratsim::Workload made =
        ratsim::generate(spec, config, [this](const std::string& file) { return text(file); }, &notes);
    return ratsim::Imported{std::move(made), std::move(notes)};
  };
  const auto read = [&] {
    return is_chakra(spec.name) ? import_chakra(spec, config, network) : import(spec, config);
  };
  ratsim::Imported imported = ratsim::is_generator(spec.name) ? generate() : read();
  print_notes(imported.notes);
  return std::move(imported.workload);
}

ratsim::Imported Workloads::import(const WorkloadSpec& spec, const ratsim::Config& config) {
  const std::string& whole = content(spec.name);
  std::istringstream stream(whole);
  if (ratsim::detail::trim(whole).empty()) {
    throw InputError(shown(spec.name) + ": is empty");
  }
  if (ratsim::detail::trim(whole).starts_with('<')) {
    return import_schedule(stream, spec, config);
  }
  if (!ratsim::detail::looks_like_json(whole)) {
    OptionReader given(spec, config);
    std::vector<std::string> columns;
    given.read("columns", columns, ratsim::detail::parse_column_list);
    given.finish("a transfer table");
    return ratsim::read_transfer_table(stream, shown(spec.name), config, spec.gpus, columns);
  }
  const ratsim::Json json = json_in(whole, spec.name);
  if (json.contains("jobs")) {
    return import_jobs(spec, config);
  }
  if (!ratsim::mscclpp::is_plan(json)) {
    throw InputError(fmt::format(
        "{}: is JSON, but neither an MSCCL++ plan nor a file of jobs; settings go to --config, and "
        "communicator groups to --comm-groups",
        shown(spec.name)));
  }
  return import_plan(stream, spec, config);
}

ratsim::Imported Workloads::import_chakra(const WorkloadSpec& spec, const ratsim::Config& config,
                                          const NetworkFile* network) {
  OptionReader given(spec, config);
  ratsim::chakra::Options options;
  given.count("mirror", options.mirror);
  given.choice("algorithm", options.algorithm, {"all_pairs", "ring", "hierarchical"});
  given.read("element_size", options.element_size, ratsim::parse_byte_count);
  if (network != nullptr) {
    options.dimensions = ratsim::astra::tiers_of(network->content);
  }
  given.choice("buffers", options.fresh_buffers, {"reused", "fresh"});
  given.operation_rate(options.operations_per_second);
  const std::pair key(spec.name, given.text("comm_groups"));
  given.finish("a Chakra trace");
  std::vector<std::string> files;
  note_chakra_files(spec.name, files);
  std::unique_lock lock(mutex_);
  files_.insert(key.second.value_or(""));
  if (!traces_.contains(key)) {
    traces_.emplace(key, ratsim::chakra::read(spec.name, key.second));
  }
  const ratsim::chakra::Trace& trace = traces_.at(key);
  lock.unlock();
  ratsim::Imported imported = ratsim::chakra::to_workload(trace, options, config);
  check_gpus(spec, imported.workload.gpus(), "the trace");
  return imported;
}

ratsim::Imported Workloads::import_jobs(const WorkloadSpec& spec, const ratsim::Config& config) {
  OptionReader(spec, config).finish("a file of jobs");
  const std::vector<ratsim::JobSpec> jobs = jobs_in(content(spec.name), spec.name, factory());
  return blaming(shown(spec.name), [&] {
    for (const ratsim::JobSpec& job : jobs) {
      if (is_jobs(content(job.workload.name), job.workload.name)) {
        throw InputError(fmt::format("{}: a job cannot be a file of jobs", job.workload.name));
      }
    }
    // A job need not fill the network.
    ratsim::WorkloadFactory parts = factory();
    parts.make = [this](const WorkloadSpec& job, const ratsim::Config& own) {
      return open(job, own, nullptr);
    };
    return ratsim::Imported{ratsim::side_by_side(ratsim::make_jobs(jobs, config, parts), spec.gpus)};
  });
}

void Workloads::note_chakra_files(const std::string& name, std::vector<std::string>& files) {
  std::ranges::copy(ratsim::chakra::files_of(name), std::back_inserter(files));
  if (const std::optional<fs::path> groups = ratsim::chakra::groups_file_of(name)) {
    files.push_back(*groups);
  }
  const std::scoped_lock lock(mutex_);
  files_.insert(files.begin(), files.end());
}

const std::string& Workloads::content(const std::string& name) {
  static const std::string none;
  if (ratsim::is_generator(name) || is_chakra(name)) {
    return none;
  }
  if (std::error_code error; name != "-" && !fs::exists(name, error) && !error) {
    throw InputError(fmt::format("{}: is neither a file nor the name of a workload ({})",
                                 name.empty() ? "''" : name,
                                 ratsim::detail::join(ratsim::generator_names())));
  }
  return text(name);
}

const std::string& Workloads::text(const std::string& file) {
  const std::scoped_lock lock(mutex_);
  if (!contents_.contains(file)) {
    std::ifstream opened = file == "-" ? std::ifstream() : ratsim::detail::open_input(file);
    ratsim::detail::check_text_size(opened, file);
    ratsim::GzipStream bytes(file == "-" ? std::cin : opened, shown(file));
    contents_.emplace(file, ratsim::detail::read_text(bytes, shown(file)));
    files_.insert(file);
  }
  return contents_.at(file);
}

std::vector<std::string> Workloads::files() {
  const std::scoped_lock lock(mutex_);
  return {files_.begin(), files_.end()};
}

std::string Workloads::fingerprint(const std::string& name) {
  if (ratsim::is_generator(name)) {
    return "";
  }
  std::string all = content(name);
  if (std::vector<std::string> files; is_chakra(name)) {
    note_chakra_files(name, files);
    for (const std::string& file : files) {
      std::ifstream bytes = ratsim::detail::open_input(file);
      all += ratsim::detail::Digest(std::string(std::istreambuf_iterator<char>(bytes), {})).text();
    }
  } else if (is_json_workload(all) && is_jobs(all, name)) {
    for (const ratsim::JobSpec& job : jobs_in(all, name, factory())) {
      all += is_jobs(content(job.workload.name), job.workload.name) ? "" : fingerprint(job.workload.name);
      for (const ratsim::WorkloadOption& option : workload_options()) {
        const auto given = job.workload.options.find(option.name);
        all += given != job.workload.options.end() && option.names_file(given->second) ? text(given->second)
                                                                                       : "";
      }
    }
  }
  return ratsim::detail::Digest(all).text();
}

ratsim::WorkloadFactory Workloads::factory() {
  return {
      .make = [this](const WorkloadSpec& spec, const ratsim::Config& config) { return make(spec, config); },
      .options = workload_options(),
      .fingerprint = [this](const std::string& name) { return fingerprint(name); }};
}

}  // namespace cli
