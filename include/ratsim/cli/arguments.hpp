#pragma once

// What the command line can say.
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/linkage.hpp"
#include "ratsim/io/settings_sources.hpp"
#include "ratsim/io/workload_library.hpp"
#include "ratsim/mmu/model.hpp"

namespace ratsim::cli {

struct SettingsArguments : SettingsSources {
  std::optional<std::string> pretranslate;
};

struct WorkloadArguments {
  std::optional<std::string> name;
  std::optional<std::string> gpus;
  std::optional<std::string> size;
  std::map<std::string, std::string> options;
};

struct OutputArguments {
  bool json = false;
  std::optional<std::string> requests;
  std::optional<std::string> trace;
  std::string trace_format = "text";
  std::optional<std::string> report;
  std::optional<std::string> timeline;
  std::optional<std::string> timeline_gpus;
  std::optional<std::string> timeline_slices;
  std::optional<std::string> csv;
  std::optional<std::string> folder;
  std::string x;
  std::string series;
  std::vector<std::string> y;
};

struct SweepArguments {
  std::vector<std::string> axes;
  std::optional<std::string> shard;
  bool estimate = false;
  bool retry_failed = false;
};

struct SearchArguments {
  std::vector<std::string> workloads;
  std::vector<std::string> conditions;
  std::string max_slowdown;
  std::string minimise = "area";
  std::optional<std::string> save;
};

struct MergeArguments {
  std::vector<std::string> folders;
  bool partial = false;
};

struct StudyArguments {
  std::string name;
  std::optional<std::string> simulate_up_to;
  bool full = false;
  std::vector<std::string> inputs;
};

struct CalibrateArguments {
  std::vector<std::string> logs;
  std::optional<std::string> collective;
  std::string settings_out = "calibrated.json";
};

struct PoliciesArguments {
  std::optional<std::string> entries;
  std::string ways = "full";
  std::string index = "modulo";
  std::string per = "gpu";
  bool workload = false;
};

struct Arguments {
  MmuModel mmu;
  SettingsArguments settings;
  WorkloadArguments workload;
  OutputArguments out;
  SweepArguments sweep;
  SearchArguments search;
  MergeArguments merge;
  StudyArguments study;
  PoliciesArguments policies;
  CalibrateArguments calibrate;
  std::string trace_in;
  std::string trace_in_format;
  std::optional<std::string> addresses;
  std::optional<std::string> reorder_window;
  std::optional<std::string> iterations;
  std::optional<std::string> warmup;
  std::optional<std::string> seeds;
  std::optional<std::string> threads;
  bool redraw = false;
  bool explain = false;
  bool plain = false;
  bool per_gpu = false;
  bool describe = false;
  bool list_presets = false;
};

RATSIM_INLINE void run_command(const Arguments& arguments);
RATSIM_INLINE void estimate_command(const Arguments& arguments);
RATSIM_INLINE void replay_command(const Arguments& arguments);
RATSIM_INLINE void convert_command(const Arguments& arguments);
RATSIM_INLINE void policies_command(const Arguments& arguments);
RATSIM_INLINE void sweep_command(const Arguments& arguments);
RATSIM_INLINE void search_command(const Arguments& arguments);
RATSIM_INLINE void merge_command(const Arguments& arguments);
RATSIM_INLINE void study_command(const Arguments& arguments);
RATSIM_INLINE void calibrate_command(const Arguments& arguments);
RATSIM_INLINE void config_command(const Arguments& arguments);

}  // namespace ratsim::cli
