#pragma once

#include <string>

#include "ratsim/analytic/estimate_result.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/detail/percentiles.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/sim/results.hpp"

namespace ratsim {
namespace detail {

inline void add_counts(Json& json, const MmuStats& stats) {
  json["requests"] = stats.requests();
  json["walks"] = stats.walks;
  for (const Outcome outcome : all_outcomes) {
    json["outcomes"][std::string(to_string(outcome))] = stats.outcomes[outcome];
  }
}

inline void add_details(Json& json, const MmuStats& stats) {
  for (const Outcome outcome : {Outcome::l2_hit, Outcome::l2_merge, Outcome::walk}) {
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

inline void add_times(Json& json, const Times& result) {
  json["time_ns"] = to_nanoseconds(result.time);
  json["ideal_time_ns"] = to_nanoseconds(result.ideal_time);
  json["added_ns"] = to_nanoseconds(result.added());
  json["slowdown"] = result.slowdown();
}

inline void add_comparison(Json& json, const Comparison& result) {
  add_times(json, result);
  json["translation_share"] = result.translation_share();
  json["bytes"] = result.stats.bytes.count();
  add_counts(json, result.stats.mmu);
}

}  // namespace detail

RATSIM_INLINE Json to_json(const RunResult& result) {
  Json json = {{"schema_version", result_schema_version}, {"gpus", result.gpus}};
  detail::add_comparison(json, result);
  detail::add_details(json, result.stats.mmu);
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
  json["iterations"] = Json::array();
  for (const Comparison& iteration : result.iterations) {
    detail::add_comparison(json["iterations"].emplace_back(), iteration);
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
  detail::add_counts(json, result.stats);
  detail::add_details(json, result.stats);
  json["config"] = to_json(result.config);
  return json;
}

}  // namespace ratsim
