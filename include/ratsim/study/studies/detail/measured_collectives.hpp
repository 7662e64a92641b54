#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cstddef>
#include <fstream>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/analytic/estimate_by_name.hpp"
#include "ratsim/io/detail/table/record_reader.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/study/calibrate.hpp"
#include "ratsim/study/studies/detail/comparisons.hpp"
#include "ratsim/workload/collective_options.hpp"

// The NVLink presets beside published times of collectives.
namespace ratsim::detail::hardware {

[[nodiscard]] inline std::string name_of(CollectiveKind kind) {
  return std::string(collective_names.at(static_cast<std::size_t>(kind)));
}

/// Adds a point for each, and returns those. Their rows are left to the caller.
inline std::span<Compared> add_nccl_times(Comparisons& all, std::string_view preset,
                                          const std::vector<TimedCollective>& times) {
  Experiment experiment = all.on_preset(preset);
  experiment.warmup = 1;
  std::vector<TimingQuestion> questions;
  questions.reserve(times.size());
  for (const TimedCollective& call : times) {
    questions.push_back({call, &experiment.config});
  }
  const StudyOptions& options = *all.options;
  const std::vector<Picoseconds> simulated =
      warm_times(questions, {options.mmu, options.simulate_up_to, options.threads, options.on_progress});
  for (std::size_t at = 0; at < times.size(); ++at) {
    const TimedCollective& call = times[at];
    experiment.workload = {name_of(call.kind), call.gpus, call.size, {{"algorithm", "nccl"}}};
    all.points.push_back({"", false, experiment, to_nanoseconds(call.time), to_nanoseconds(simulated[at])});
  }
  return std::span(all.points).last(times.size());
}

/// aiconfigurator's four collectives from 512 B to 512 MiB. A machine's values are fitted to `calibrate`'s
/// choice of them.
inline void add_sweep(Comparisons& all, std::string_view preset, const std::string& machine, bool fitted) {
  const std::filesystem::path path =
      all.folder / "fabric-measurements" / fmt::format("{}_nccl_perf.csv", preset);
  std::ifstream file = open_input(path);
  std::vector<TimedCollective> times = read_nccl_times(file, path.string());
  const std::vector<bool> chosen = chosen_for_fit(times);
  const std::span<Compared> points = add_nccl_times(all, preset, times);
  for (std::size_t at = 0; at < times.size(); ++at) {
    const TimedCollective& call = times[at];
    if (at == 0 || call.kind != times[at - 1].kind) {
      all.charts.push_back(
          {fmt::format("{}, {}{}", name_of(call.kind), machine, fitted ? " (every second size fitted)" : ""),
           {"Size", Scale::bytes},
           {"Time (us)", Scale::log}});
    }
    points[at].data =
        machine + (call.kind == CollectiveKind::all_to_all ? " All-to-All" : " other collectives");
    points[at].fitted = fitted && chosen[at];
    Comparisons::plot(all.charts.back(), fmt::format("{} GPUs", call.gpus),
                      static_cast<double>(call.size.count()), points[at], 1e-3);
  }
}

inline void add_small_and_large(Comparisons& all) {
  constexpr ColumnType text = ColumnType::text;
  const std::filesystem::path small = all.folder / "fabric-measurements" / "gb200_small_messages.csv";
  std::ifstream small_file = open_input(small);
  std::vector<TimedCollective> times;
  for (RecordReader table(small_file, small.string(),
                          {{"collective", text}, {"gpus"}, {"bytes"}, {"kernel", text}, {"time_us"}});
       table.next();) {
    if (table.text("kernel").starts_with("NCCL")) {
      const CollectiveKind kind = table.field("collective", parse_collective);
      // An All-to-All's bytes are for each pair.
      times.push_back({kind, table.gpus("gpus"),
                       table.bytes("bytes") * (kind == CollectiveKind::all_to_all ? table.gpus("gpus") : 1),
                       microseconds(table.real("time_us"))});
    }
  }
  for (Compared& point : add_nccl_times(all, "gb200", times)) {
    point.data = fmt::format("GB200 small {}, {} GPUs", point.experiment.workload.name,
                             point.experiment.workload.gpus.value_or(0));
  }

  const std::filesystem::path large = all.folder / "fabric-measurements" / "large_messages.csv";
  std::ifstream large_file = open_input(large);
  times.clear();
  for (RecordReader table(large_file, large.string(),
                          {{"device", text}, {"collective", text}, {"gpus"}, {"bytes"}, {"out_of_place_us"}});
       table.next();) {
    // A larger size on as many GPUs takes the same time for each byte.
    if (table.text("device") == "GB200" && (times.empty() || times.back().gpus != table.gpus("gpus"))) {
      times.push_back({table.field("collective", parse_collective), table.gpus("gpus"), table.bytes("bytes"),
                       microseconds(table.real("out_of_place_us"))});
    }
  }
  for (Compared& point : add_nccl_times(all, "gb200", times)) {
    const WorkloadSpec& call = point.experiment.workload;
    point.data = fmt::format("GB200 {} {}, {} GPUs", to_string(call.size.value_or(0_B)), call.name,
                             call.gpus.value_or(0));
  }
}

/// TensorRT-LLM's kernels send each token to eight GPUs in turn, which is an All-to-All of plain stores.
inline void add_moe(Comparisons& all) {
  constexpr ColumnType text = ColumnType::text;
  const std::filesystem::path path = all.folder / "fabric-measurements" / "gb200_moe_alltoall_perf.csv";
  std::ifstream file = open_input(path);
  Experiment experiment = all.on_preset("gb200");
  experiment.method = Method::estimate;
  for (RecordReader table(file, path.string(),
                          {{"op_name", text},
                           {"kernel_source", text},
                           {"moe_dtype", text},
                           {"num_tokens"},
                           {"hidden_size"},
                           {"topk"},
                           {"moe_ep_size"},
                           {"latency"}});
       table.next();) {
    const std::string_view phase = table.text("op_name");
    if (table.text("kernel_source") != "NVLinkTwoSided" || table.text("moe_dtype") != "bfloat16" ||
        (phase != "alltoall_dispatch" && phase != "alltoall_combine")) {
      continue;
    }
    const GpuId gpus = table.gpus("moe_ep_size");
    const std::uint32_t tokens = table.field("num_tokens", parse_count);
    experiment.workload = {
        "alltoall", gpus,
        2 * table.bytes("hidden_size") * tokens * std::min(gpus, table.field("topk", parse_count))};
    all.points.push_back(
        {tokens <= 128 ? "GB200 MoE, up to 128 tokens" : "GB200 MoE, more tokens", false, experiment,
         1e6 * table.real("latency"),
         to_nanoseconds(estimate_by_name(experiment.workload, experiment.config).ideal_time)});
  }
}

}  // namespace ratsim::detail::hardware
