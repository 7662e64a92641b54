#pragma once

#include <map>
#include <string>

#include "ratsim/cli/arguments.hpp"
#include "ratsim/cli/inputs.hpp"
#include "ratsim/cli/outputs.hpp"
#include "ratsim/cli/progress.hpp"
#include "ratsim/study/studies/fabrics_study.hpp"
#include "ratsim/study/studies/hardware_study.hpp"
#include "ratsim/study/studies/kv_study.hpp"
#include "ratsim/study/studies/moe_study.hpp"
#include "ratsim/study/studies/paper_study.hpp"
#include "ratsim/study/studies/remedies_study.hpp"
#include "ratsim/study/studies/scale_study.hpp"
#include "ratsim/study/studies/tenants_study.hpp"
#include "ratsim/study/sweep_table.hpp"

namespace ratsim::cli {

RATSIM_INLINE void study_command(const Arguments& arguments) {
  const StudyArguments& study = arguments.study;
  ProgressLine progress;
  StudyOptions options{.config = load_settings(arguments),
                       .threads = count_or("--threads", arguments.threads, StudyOptions{}.threads),
                       .on_progress = points_done_on(progress),
                       .inputs = study.inputs,
                       .most_gpus = count_or("--gpus", arguments.workload.gpus, max_gpus),
                       .mmu = arguments.mmu};
  if (arguments.workload.gpus && study.name != "scale") {
    throw InputError("--gpus: only the study scale takes it");
  }
  if (!study.inputs.empty() && study.name != "moe" && study.name != "kv" && study.name != "hardware") {
    throw InputError("--input: only the studies moe, kv and hardware take it");
  }
  if ((study.name == "fabrics" || study.name == "hardware") &&
      (arguments.settings.preset || arguments.settings.network)) {
    throw InputError(fmt::format(
        "the study {} runs its own presets, and takes neither --preset nor --network", study.name));
  }
  if (study.full) {
    options.simulate_up_to.reset();
  } else if (study.simulate_up_to) {
    options.simulate_up_to =
        blaming("--simulate-up-to", [&] { return parse_byte_count(*study.simulate_up_to); });
  }
  const std::string path = arguments.out.report.value_or("study-" + study.name + ".html");
  Outputs outputs(with_settings_files(study.inputs, arguments.settings));
  std::ostream* report = outputs.open("--report", path);
  std::ostream* csv = outputs.open("--csv", arguments.out.csv);

  const std::map<std::string, StudyResult (*)(const StudyOptions&)> studies = {
      {"paper", paper_study}, {"remedies", remedies_study}, {"moe", moe_study},
      {"kv", kv_study},       {"tenants", tenants_study},   {"fabrics", fabrics_study},
      {"scale", scale_study}, {"hardware", hardware_study}};
  const StudyResult result = studies.at(study.name)(options);
  progress.clear();
  print_notes(result.notes);
  *report << result.report.html();
  if (csv != nullptr) {
    *csv << to_csv(to_table(result.points));
  }
  if (!arguments.out.report) {
    print_notes({"the report is in " + path});
  }
  outputs.finish(printed(result, arguments.out));
}

}  // namespace ratsim::cli
