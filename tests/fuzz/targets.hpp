// Each reader as a function of arbitrary bytes. It may refuse them, but only with an InputError that names
// its file.
#pragma once

#include <algorithm>
#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/fabric/clos.hpp"
#include "ratsim/io/astra_yaml.hpp"
#include "ratsim/io/binary_trace.hpp"
#include "ratsim/io/chakra_et.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/gzip.hpp"
#include "ratsim/io/jobs_json.hpp"
#include "ratsim/io/model_reader.hpp"
#include "ratsim/io/msccl_xml.hpp"
#include "ratsim/io/mscclpp_json.hpp"
#include "ratsim/io/nccl_log_reader.hpp"
#include "ratsim/io/nccl_times_reader.hpp"
#include "ratsim/io/prompt_reader.hpp"
#include "ratsim/io/pytorch_reader.hpp"
#include "ratsim/io/routing_reader.hpp"
#include "ratsim/io/trace_file.hpp"
#include "ratsim/io/trace_reader.hpp"
#include "ratsim/io/traffic_matrix.hpp"
#include "ratsim/io/transfer_table.hpp"
#include "ratsim/sim/run.hpp"
#include "ratsim/study/detail/sweep_folder.hpp"
#include "ratsim/workload/llm.hpp"
#include "ratsim/workload/mscclpp.hpp"
#include "ratsim/workload/thread_blocks/scheduler.hpp"

namespace fuzz {

using namespace ratsim;

inline const std::string file = "fuzzed";

inline void demand(bool holds, const std::string& promise) {
  if (!holds) {
    throw std::logic_error(promise);
  }
}

/// An input that stands for several files has this line between them.
inline std::vector<std::string> files_in(std::string_view bytes) {
  constexpr std::string_view divider = "\n=====\n";
  std::vector<std::string> files;
  for (std::size_t end = 0; (end = bytes.find(divider)) != std::string_view::npos;
       bytes.remove_prefix(end + divider.size())) {
    files.emplace_back(bytes.substr(0, end));
  }
  files.emplace_back(bytes);
  return files;
}

template <class Read>
auto read_with(Read read, const std::string& bytes) {
  std::istringstream stream(bytes);
  return read(stream, file);
}

inline std::vector<Arrival> arrivals_in(const std::string& bytes) {
  std::istringstream source(bytes);
  GzipStream stream(source, file);
  std::vector<Arrival> arrivals;
  for (const Arrival& arrival : TraceReader(stream, file, {}, {.reorder_window = 4})) {
    arrivals.push_back(arrival);
  }
  return arrivals;
}

inline void trace(const std::string& bytes) {
  const std::vector<Arrival> arrivals = arrivals_in(bytes);
  for (const TraceFormat format : {TraceFormat::text, TraceFormat::binary}) {
    std::istringstream source(bytes);
    GzipStream stream(source, file);
    std::ostringstream converted;
    convert_trace(stream, file, converted, format);
    try {
      demand(arrivals_in(converted.str()) == arrivals, "a converted trace means the same");
    } catch (const InputError& error) {
      demand(false, error.what());
    }
  }
}

inline void imported_trace(std::string_view format, const std::string& bytes) {
  std::istringstream source(bytes);
  TraceFile trace(source, file, format);
  for (const Arrival& arrival : trace.read({})) {
    demand(arrival.request.op != Op::translate, "an imported request moves data");
  }
}

/// Random bytes would never pass a checksum, so each part but the first is followed by the right one.
inline void binary_trace(const std::string& bytes) {
  std::string whole(detail::binary_trace_magic);
  boost::crc_32_type checksum;
  checksum.process_bytes(whole.data(), whole.size());
  const std::vector<std::string> parts = files_in(bytes);
  for (const std::string& part : parts) {
    const bool block = &part != &parts.front() && &part != &parts.back();
    const std::string framed =
        (block ? detail::to_little_endian(static_cast<std::uint32_t>(part.size())) : "") + part;
    checksum.process_bytes(framed.data(), framed.size());
    whole += framed +
             (&part == &parts.front() ? "" : detail::to_little_endian<std::uint32_t>(checksum.checksum()));
  }
  trace(whole);
}

inline void transfers(const std::string& bytes) {
  std::istringstream stream(bytes);
  static_cast<void>(read_transfer_table(stream, file));
}

inline std::vector<Prompt> prompts_in(std::istream& stream, const std::string& name) {
  return read_prompts(stream, name);
}

inline std::vector<TimedCollective> nccl_times_in(std::istream& stream, const std::string& name) {
  return read_nccl_times(stream, name);
}

inline void settings(const std::string& bytes) {
  std::istringstream stream(bytes);
  const Config config = read_config(stream, file);
  // Large tables are allowed, and only slow.
  const std::uint32_t largest =
      std::max({config.l1.entries, config.l2.entries, config.l1.mshrs, config.l2.mshrs, config.walker.count,
                config.pwc.entries.empty() ? 0 : std::ranges::max(config.pwc.entries), config.range.entries,
                config.speculation.entries, config.prefetch.rows, config.prefetch.queue});
  if (largest <= 4096 || largest > detail::max_count) {
    blaming(file, [&] { validate(config); });
    demand(apply_json(to_json(config)) == config, "settings survive being written");
  }
}

/// A sweep, and then the files of its points.
inline void sweep(const std::string& bytes) {
  const std::vector<std::string> files = files_in(bytes);
  std::istringstream stream(files.front());
  const Sweep plan = read_sweep(stream, file);
  blaming(file, [&] {
    check_sweep(plan, {});
    std::vector<PointResult> points;
    while (points.size() < std::min(files.size() - 1, count_points(plan))) {
      points.push_back(detail::read_point(detail::parse_json(files[points.size() + 1]), plan, points.size()));
    }
    static_cast<void>(to_csv(to_table(points)));
  });
}

inline void jobs(const std::string& bytes) {
  blaming(file, [&] { return jobs_from_json(detail::parse_json(bytes)); });
}

inline void schedule(const std::string& bytes) {
  std::istringstream stream(bytes);
  const msccl::Program program = msccl::read_xml(stream, file);
  for (const msccl::Placement placement : {msccl::Placement::logical, msccl::Placement::staged}) {
    blaming(file, [&] { return msccl::to_workload(program, {.size = 96_KiB, .placement = placement}); });
  }
}

inline void plan(const std::string& bytes) {
  std::istringstream stream(bytes);
  static_cast<void>(mscclpp::to_workload(mscclpp::read_json(stream, file), {.size = 4_KiB}));
}

/// The groups, and then the ranks.
inline void chakra_trace(const std::string& bytes) {
  const std::vector<std::string> files = files_in(bytes);
  const chakra::Communicators groups = read_with(chakra::read_groups, files.front());
  std::vector<chakra::Rank> ranks;
  while (ranks.size() + 1 < files.size()) {
    static_cast<void>(chakra::is_trace(files[ranks.size() + 1]));
    ranks.push_back(read_with(chakra::read_rank, files[ranks.size() + 1]));
  }
  chakra::Options options{.algorithm = bytes.size() % 2 == 0 ? Algorithm::ring : Algorithm::all_pairs};
  options.mirror = ranks.size() == 1 ? std::optional<GpuId>(4) : std::nullopt;
  blaming(file, [&] { return chakra::to_workload(chakra::trace_of(ranks, groups), options); });
}

inline Imported import_recording(const chakra::Trace& trace) {
  return blaming(file, [&] {
    return chakra::to_workload(trace,
                               {.mirror = trace.ranks.size() == 1 ? std::optional<GpuId>(2) : std::nullopt});
  });
}

inline Imported profiles_in(const std::string& bytes) {
  std::vector<pytorch::Profile> profiles;
  for (const std::string& text : files_in(bytes)) {
    profiles.push_back(read_with(pytorch::read_profile, text));
  }
  return import_recording(pytorch::trace_of(profiles));
}

inline Imported nccl_logs_in(const std::string& bytes) {
  nccl::LogReader reader;
  for (const std::string& text : files_in(bytes)) {
    std::istringstream stream(text);
    reader.read(stream, file);
  }
  return import_recording(std::move(reader).trace());
}

inline void model_config(const std::string& bytes) {
  const Model model = read_with(read_model_config, bytes);
  // Many experts are allowed, and only slow.
  if (model.experts <= 4096) {
    blaming(file, [&] { return llm({.model = model, .gpus = 2, .tokens = 1, .layers = 1}).bytes(); });
  }
}

inline void network(const std::string& bytes) {
  const astra::Network read = read_with(astra::read_network, bytes);
  blaming(file, [&] { return Clos(astra::apply_network(read), read.gpus()); });
}

using Target = void (*)(const std::string&);

inline const std::map<std::string, Target> targets = {
    {"trace", trace},
    {"binary_trace", binary_trace},
    {"nvbit", [](const std::string& bytes) { imported_trace("nvbit", bytes); }},
    {"accel_sim", [](const std::string& bytes) { imported_trace("accel-sim", bytes); }},
    {"champsim", [](const std::string& bytes) { imported_trace("champsim", bytes); }},
    {"gem5", [](const std::string& bytes) { imported_trace("gem5", bytes); }},
    {"oracle_general", [](const std::string& bytes) { imported_trace("oracle-general", bytes); }},
    {"transfers", transfers},
    {"matrix", [](const std::string& bytes) { read_with(read_traffic_matrix, bytes); }},
    {"routing", [](const std::string& bytes) { read_with(read_expert_routing, bytes); }},
    {"prompts", [](const std::string& bytes) { read_with(prompts_in, bytes); }},
    {"nccl_times", [](const std::string& bytes) { read_with(nccl_times_in, bytes); }},
    {"settings", settings},
    {"sweep", sweep},
    {"jobs", jobs},
    {"msccl", schedule},
    {"mscclpp", plan},
    {"chakra", chakra_trace},
    {"profile", [](const std::string& bytes) { profiles_in(bytes); }},
    {"nccl_log", [](const std::string& bytes) { nccl_logs_in(bytes); }},
    {"model", model_config},
    {"network", network}};

/// The refusal, or nothing if the bytes were read.
inline std::string try_on(Target target, const std::string& bytes) {
  try {
    target(bytes);
    return "";
  } catch (const InputError& error) {
    std::string message = error.what();
    demand(message.starts_with(file), "a refusal names its file: " + message);
    demand(std::ranges::none_of(message, [](unsigned char c) { return c < ' '; }),
           "a refusal is one printable line: " + message);
    return message;
  }
}

}  // namespace fuzz
