#pragma once

#include <array>
#include <span>
#include <string>

#include "ratsim/analytic/bottleneck.hpp"
#include "ratsim/analytic/cost.hpp"
#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/detail/percentiles.hpp"
#include "ratsim/io/detail/shown_outcomes.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {
namespace detail {

inline void add_counts(Json& json, const MmuStats& stats, const Config& config) {
  json["requests"] = stats.requests();
  json["walks"] = stats.walks;
  for (const Outcome outcome : shown_outcomes(stats, config)) {
    json["outcomes"][std::string(to_string(outcome))] = stats.outcomes[outcome];
  }
}

inline void add_details(Json& json, const MmuStats& stats, const Config& config) {
  for (const Outcome outcome :
       shown_outcomes(stats, config).subspan(static_cast<std::size_t>(Outcome::l2_hit))) {
    json["merged_into"][std::string(to_string(outcome))] = stats.merged_into[outcome];
  }
  json["faults"] = stats.faults;
  json["denied"] = stats.denied;
  json["table_reads"] = stats.table_reads;
  const PrefetchStats& prefetches = stats.prefetches;
  json["prefetches"] = {{"issued", prefetches.issued},       {"timely", prefetches.timely},
                        {"late", prefetches.late},           {"unused", prefetches.unused()},
                        {"polluting", prefetches.polluting}, {"redundant", prefetches.redundant},
                        {"dropped", prefetches.dropped}};
  json["guesses"] = stats.guesses;
  json["wrong_guesses"] = stats.wrong_guesses;
  json["merged_walks"] = stats.merged_walks;
  json["range_hits"] = stats.range_hits;
  json["latency_cycles"]["mean"] = stats.mean_latency();
  for (const auto& [name, percent] : reported_percentiles) {
    json["latency_cycles"][std::string(name)] = stats.latency.percentile(percent).count();
  }
  for (const auto& [name, part] : latency_parts) {
    json["latency_parts_cycles"][std::string(name)] = ratio(ticks(stats.parts.*part), stats.requests());
  }
}

/// A mean is of one queue or pool, over `cycles`.
inline void add_occupancy(Json& json, const MmuStats& stats, const Config& config, GpuId mmus,
                          Cycles cycles) {
  const std::array<std::uint32_t, occupancies.size()> in_one_mmu = {
      config.pod.stations, config.pod.stations / config.l1.shared_by, config.l2.banks, 1, 1, 1};
  for (std::size_t at = 0; const auto& [name, kind] : occupancies) {
    const Occupancy& occupancy = stats.occupancy.*kind;
    json["occupancy_peak"][std::string(name)] = occupancy.peak;
    json["occupancy_mean"][std::string(name)] =
        ratio(occupancy.entry_cycles, ticks(cycles)) / std::max(1U, mmus * in_one_mmu.at(at++));
  }
  json["counters"] = Json::object();
  for (const auto& [name, count] : stats.counters) {
    json["counters"][name] = count;
  }
}

inline void add_gpus(Json& json, std::span<const GpuStats> gpus, const Config& config, Cycles cycles) {
  for (const GpuStats& gpu : gpus) {
    Json& entry = json["per_gpu"].emplace_back(Json{{"gpu", gpu.gpu}});
    add_counts(entry, gpu.mmu, config);
    add_details(entry, gpu.mmu, config);
    add_occupancy(entry, gpu.mmu, config, 1, cycles);
    for (const MmuStats& station : gpu.stations) {
      Json& row = entry["stations"].emplace_back();
      add_counts(row, station, config);
      row.erase("walks");
      row["faults"] = station.faults;
      row["latency_cycles"]["mean"] = station.mean_latency();
      row["occupancy_peak"]["input_queue"] = station.occupancy.input_queue.peak;
    }
  }
}

inline void add_times(Json& json, const Times& result) {
  json["time_ns"] = to_nanoseconds(result.time);
  json["ideal_time_ns"] = to_nanoseconds(result.ideal_time);
  json["added_ns"] = to_nanoseconds(result.added());
  json["slowdown"] = result.slowdown();
}

inline void add_comparison(Json& json, const Comparison& result, const Config& config) {
  add_times(json, result);
  json["translation_share"] = result.translation_share();
  json["bytes"] = result.stats.bytes.count();
  add_counts(json, result.stats.mmu, config);
}

inline void add_tokens(Json& json, const RunResult& result) {
  json["tokens_per_second"] = result.tokens_per_second();
  json["ideal_tokens_per_second"] = result.ideal_tokens_per_second();
  json["token_time_ns"] = to_nanoseconds(result.time) / result.tokens.passes;
  json["ideal_token_time_ns"] = to_nanoseconds(result.ideal_time) / result.tokens.passes;
  json["communication_share"] = result.communication_share();
}

[[nodiscard]] inline Json cost_json(const RunResult& result) {
  const Technology technology(result.config);
  Json json = to_json(cost_of(result.storage, technology));
  for (const StorageArray& array : result.storage) {
    json["arrays"].push_back({{"name", array.name},
                              {"copies", array.copies},
                              {"entries", array.entries},
                              {"storage_bits", array.bits()},
                              {"area_mm2", technology.area_mm2(array)},
                              {"energy_pj", technology.energy_pj(array)},
                              {"access_ns", technology.access_ns(array)}});
  }
  return json;
}

}  // namespace detail

RATSIM_INLINE Json to_json(const Cost& cost) {
  return {{"storage_bits", cost.storage_bits}, {"area_mm2", cost.area_mm2}, {"energy_pj", cost.energy_pj}};
}

RATSIM_INLINE Json to_json(const RunResult& result) {
  Json json = {{"schema_version", result_schema_version}, {"gpus", result.gpus}};
  const Cycles cycles = Clock(result.config.mmu.clock).edge_at_or_after(result.time);
  detail::add_comparison(json, result, result.config);
  detail::add_details(json, result.stats.mmu, result.config);
  detail::add_occupancy(json, result.stats.mmu, result.config, result.gpus, cycles);
  json["pretranslations"] = result.stats.pretranslations;
  json["node_requests"] = result.stats.node_requests;
  json["network_requests"] = result.stats.network_requests;
  json["host_requests"] = result.stats.host_requests;
  json["pages"] = result.pages;
  json["flag_bytes"] = result.stats.flag_bytes.count();
  for (const auto& [name, part] : detail::round_trip_parts) {
    json["round_trip_ns"][std::string(name)] =
        detail::ratio(detail::ticks(result.stats.round_trips.*part), result.stats.remote_requests) / 1e3;
  }
  detail::add_times(json["communication"], result.communication);
  json["bottleneck"] = to_string(bottleneck(result));
  json["added_by"] = to_string(added_by(result));
  if (result.tokens.passes > 0) {
    detail::add_tokens(json, result);
  }
  json["cost"] = detail::cost_json(result);
  json["iterations"] = Json::array();
  for (const Comparison& iteration : result.iterations) {
    detail::add_comparison(json["iterations"].emplace_back(), iteration, result.config);
  }
  if (!result.sections.empty()) {
    detail::add_times(json["all_sections"], result.all_sections());
  }
  json["sections"] = Json::array();
  for (const SectionResult& section : result.sections) {
    Json& entry = json["sections"].emplace_back(Json{{"name", section.name}});
    detail::add_times(entry, section);
    entry["bytes"] = section.bytes.count();
  }
  detail::add_gpus(json, result.per_gpu, result.config, cycles);
  json["config"] = to_json(result.config);
  return json;
}

RATSIM_INLINE Json to_json(const Estimate& result) {
  Json json = {{"schema_version", result_schema_version}, {"gpus", result.gpus}};
  detail::add_times(json, result);
  json["translation_share"] = result.translation_share();
  json["bytes"] = result.bytes.count();
  json["latency_cycles"]["mean"] =
      to_nanoseconds(result.translation_latency) / Clock(result.config.mmu.clock).nanoseconds_per_cycle();
  json["bottleneck"] = to_string(result.bottleneck);
  json["added_by"] = to_string(result.added_by);
  json["config"] = to_json(result.config);
  return json;
}

RATSIM_INLINE Json to_json(const ReplayResult& result) {
  Json json = {{"schema_version", result_schema_version},
               {"mmus", result.mmus},
               {"last_done_cycle", result.last_done.count()}};
  detail::add_counts(json, result.stats, result.config);
  detail::add_details(json, result.stats, result.config);
  detail::add_occupancy(json, result.stats, result.config, result.mmus, result.last_done);
  detail::add_gpus(json, result.per_gpu, result.config, result.last_done);
  json["config"] = to_json(result.config);
  return json;
}

}  // namespace ratsim
