#include <string>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "progress.hpp"
#include "ratsim/study/fabrics_study.hpp"
#include "ratsim/study/kv_study.hpp"
#include "ratsim/study/moe_study.hpp"
#include "ratsim/study/paper_study.hpp"
#include "ratsim/study/remedies_study.hpp"
#include "ratsim/study/scale_study.hpp"
#include "ratsim/study/tenants_study.hpp"

namespace cli {

void study_command(const Arguments& arguments) {
  const StudyArguments& study = arguments.study;
  ProgressLine progress;
  ratsim::StudyOptions options{
      .config = load_settings(arguments.settings),
      .threads = count_or("--threads", arguments.threads, ratsim::StudyOptions{}.threads),
      .on_progress = points_done_on(progress),
      .inputs = study.inputs,
      .most_gpus = count_or("--gpus", arguments.workload.gpus, ratsim::max_gpus)};
  if (arguments.workload.gpus && study.name != "scale") {
    throw ratsim::InputError("--gpus: only the study scale takes it");
  }
  if (!study.inputs.empty() && study.name != "moe" && study.name != "kv") {
    throw ratsim::InputError("--input: only the studies moe and kv take recorded traffic");
  }
  if (study.name == "fabrics" && (arguments.settings.preset || arguments.settings.network)) {
    throw ratsim::InputError("the study fabrics runs every preset, and takes neither --preset nor --network");
  }
  if (study.full) {
    options.simulate_up_to.reset();
  } else if (study.simulate_up_to) {
    options.simulate_up_to = ratsim::detail::blaming(
        "--simulate-up-to", [&] { return ratsim::parse_byte_count(*study.simulate_up_to); });
  }
  const std::string path = arguments.out.report.value_or("study-" + study.name + ".html");
  Outputs outputs(with_settings_files(study.inputs, arguments.settings));
  std::ostream* report = outputs.open("--report", path);
  std::ostream* csv = outputs.open("--csv", arguments.out.csv);

  const std::map<std::string, ratsim::StudyResult (*)(const ratsim::StudyOptions&)> studies = {
      {"paper", ratsim::paper_study<>},     {"remedies", ratsim::remedies_study<>},
      {"moe", ratsim::moe_study<>},         {"kv", ratsim::kv_study<>},
      {"tenants", ratsim::tenants_study<>}, {"fabrics", ratsim::fabrics_study<>},
      {"scale", ratsim::scale_study<>}};
  const ratsim::StudyResult result = studies.at(study.name)(options);
  progress.clear();
  print_notes(result.notes);
  *report << result.report.html();
  if (csv != nullptr) {
    *csv << ratsim::to_csv(ratsim::to_table(result.points));
  }
  if (!arguments.out.report) {
    print_notes({"the report is in " + path});
  }
  outputs.finish(printed(result, arguments.out));
}

}  // namespace cli
