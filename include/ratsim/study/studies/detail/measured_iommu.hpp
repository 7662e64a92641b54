#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <fstream>
#include <limits>
#include <map>
#include <ranges>
#include <string>
#include <vector>

#include "ratsim/core/detail/random.hpp"
#include "ratsim/io/detail/table/record_reader.hpp"
#include "ratsim/io/input_file.hpp"
#include "ratsim/study/studies/detail/comparisons.hpp"

// The Link MMU's form beside pcie-bench's measurements of Intel IOMMUs.
namespace ratsim::detail::hardware {

inline constexpr std::uint32_t accesses = 6000;

/// One value for each window of addresses.
struct OnAndOff {
  std::map<Bytes, double> on;
  std::map<Bytes, double> off;

  void note(const RecordReader& table, std::string_view column) {
    if (const std::string_view iommu = table.text("iommu"); iommu == "off" || iommu == "4k_pages") {
      (iommu == "off" ? off : on)[table.bytes("window_bytes")] = table.real(column);
    }
  }
};

struct IommuHost {
  OnAndOff nanoseconds;
  /// Requests a second, by operation and size.
  std::map<std::pair<Op, Bytes>, OnAndOff> rates;
};

[[nodiscard]] inline std::map<std::string, IommuHost> read_hosts(const std::filesystem::path& folder) {
  constexpr ColumnType text = ColumnType::text;
  std::map<std::string, IommuHost> hosts;
  const std::filesystem::path latency = folder / "iommu_read_latency.csv";
  std::ifstream latency_file = open_input(latency);
  for (RecordReader table(latency_file, latency.string(),
                          {{"host", text}, {"iommu", text}, {"cache", text}, {"window_bytes"}, {"mean_ns"}});
       table.next();) {
    if (table.text("cache") == "HWarm") {
      hosts[std::string(table.text("host"))].nanoseconds.note(table, "mean_ns");
    }
  }
  const std::filesystem::path rate = folder / "iommu_throughput.csv";
  std::ifstream rate_file = open_input(rate);
  for (RecordReader table(rate_file, rate.string(),
                          {{"host", text},
                           {"iommu", text},
                           {"op", text},
                           {"window_bytes"},
                           {"request_bytes"},
                           {"requests_per_s"}});
       table.next();) {
    hosts[std::string(table.text("host"))]
        .rates[{table.text("op") == "read" ? Op::load : Op::store, table.bytes("request_bytes")}]
        .note(table, "requests_per_s");
  }
  return hosts;
}

/// A TLB of C entries misses 1 - C / pages of random accesses. Finds the C, and the cost of a miss, that
/// explain the added latency best.
inline void fit_tlb(const OnAndOff& nanoseconds, Config& config) {
  double least = std::numeric_limits<double>::infinity();
  for (std::uint32_t entries = 1; entries <= 1024; ++entries) {
    double squares = 0;
    double products = 0;
    for (const auto& [window, on] : nanoseconds.on) {
      const double misses = std::max(0.0, 1 - ratio(4096 * std::uint64_t{entries}, window.count()));
      squares += misses * misses;
      products += nanoseconds.off.contains(window) ? misses * (on - nanoseconds.off.at(window)) : 0;
    }
    if (squares > 0 && -products * products / squares < least) {
      least = -products * products / squares;
      config.l1.entries = entries;
      // The L2 takes the other nanosecond.
      config.walker.read_latency = 1_ns * std::max(1LL, std::llround(products / squares) - 1);
    }
  }
}

/// The device keeps as many accesses in flight as it has tags. The first run fills the tables.
[[nodiscard]] inline RunResult random_dma(const MmuModel& mmu, const Config& config, Op op, Bytes size,
                                          Bytes window) {
  Workload workload(2);
  Random random(1);
  for (StepId step = 0; step < accesses; ++step) {
    workload.add({.source = 0,
                  .destination = 1,
                  .npa = Npa{} + size * random.below(std::max<std::uint64_t>(1, window / size)),
                  .bytes = size,
                  .op = op},
                 step < config.fabric.tags ? std::vector<Dependency>()
                                           : std::vector{Dependency(step - config.fabric.tags)});
  }
  return run(mmu, workload, config, {.warmup = 1});
}

[[nodiscard]] inline double rate_of(Picoseconds time) { return 1e9 * accesses / to_nanoseconds(time); }

/// The TLB is from the host's sweep of latency, and the round trip and tags from its runs with the IOMMU off.
inline void fit_host(const OnAndOff& nanoseconds, const OnAndOff& reads, Config& config) {
  constexpr Picoseconds read_of_preset = 560_ns;
  fit_tlb(nanoseconds, config);
  const double read = nanoseconds.off.begin()->second;
  config.gpu.memory_latency =
      checked_clock(config).time(config.gpu.memory_latency) + 1_ns * std::llround(read) - read_of_preset;
  const double in_flight = std::ranges::max(std::views::values(reads.off)) * read / 1e9;
  config.fabric.tags = static_cast<std::uint32_t>(std::max(1LL, std::llround(in_flight)));
}

inline void add_link_rates(Comparisons& all, const std::string& name, const IommuHost& host,
                           Experiment experiment) {
  for (const auto& [access, rates] : host.rates) {
    const auto [op, size] = access;
    if (const auto small = rates.off.find(16_KiB); small != rates.off.end()) {
      experiment.workload = {"random", 2, size, {{"host", name}, {"op", op == Op::load ? "get" : "put"}}};
      const Picoseconds time =
          random_dma(all.options->mmu, experiment.config, op, size, small->first).ideal_time;
      all.points.push_back({"PCIe rate with the IOMMU off", size == 512_B || (op == Op::load && size == 64_B),
                            experiment, small->second, rate_of(time), "requests_per_s"});
    }
  }
}

/// Only the 64 B reads were measured with the IOMMU on, so the other rates are predictions.
inline void add_predicted_rates(Comparisons& all, const std::string& name, const OnAndOff& measured_reads,
                                Experiment experiment) {
  for (const Op op : {Op::load, Op::store}) {
    LineChart chart{fmt::format("Predicted rate of random {} through the Ivy Bridge IOMMU",
                                op == Op::load ? "reads" : "writes"),
                    {"Window", Scale::bytes},
                    {"Million requests a second", Scale::linear_from_zero}};
    for (const Bytes size : {64_B, 128_B, 256_B, 512_B}) {
      Series& series = chart.series.emplace_back(Series{.name = to_string(size)});
      for (const Bytes window : std::views::keys(measured_reads.on)) {
        experiment.workload = {
            "random",
            2,
            size,
            {{"host", name}, {"op", op == Op::load ? "get" : "put"}, {"footprint", to_string(window)}}};
        const double rate = rate_of(random_dma(all.options->mmu, experiment.config, op, size, window).time);
        all.predictions.push_back({"IOMMU rate, predicted", experiment, rate, "requests_per_s"});
        series.points.push_back({static_cast<double>(window.count()), rate / 1e6});
      }
    }
    all.charts.push_back(chart);
  }
}

inline void add_iommu(Comparisons& all) {
  LineChart chart{"Random 64 B reads through an Intel IOMMU",
                  {"Window", Scale::bytes},
                  {"Slowdown", Scale::linear_from_zero}};
  for (const auto& [name, host] : read_hosts(all.folder / "iommu")) {
    const auto reads = host.rates.find({Op::load, 64_B});
    if (host.nanoseconds.on.empty() || host.nanoseconds.off.empty() || reads == host.rates.end() ||
        reads->second.off.empty()) {
      continue;
    }
    const bool is_preset = name.starts_with("ib-") && name.ends_with("s0-s0-s0");
    Experiment experiment = all.on_preset("intel-iommu");
    fit_host(host.nanoseconds, reads->second, experiment.config);
    const auto& [on, off] = reads->second;
    for (const auto& [window, rate] : on) {
      if (!off.contains(window)) {
        continue;
      }
      experiment.workload = {"random", 2, 64_B, {{"host", name}, {"footprint", to_string(window)}}};
      // The preset's walkers were chosen by looking at its own host's curve.
      all.points.push_back(
          {"IOMMU slowdown, 64 B reads", is_preset, experiment, off.at(window) / rate,
           random_dma(all.options->mmu, experiment.config, Op::load, 64_B, window).slowdown(), "slowdown"});
      if (is_preset) {
        Comparisons::plot(chart, "Ivy Bridge", static_cast<double>(window.count()), all.points.back(), 1);
      }
    }
    if (is_preset) {
      all.charts.push_back(chart);
      add_link_rates(all, name, host, experiment);
      add_predicted_rates(all, name, reads->second, experiment);
    }
  }
}

}  // namespace ratsim::detail::hardware
