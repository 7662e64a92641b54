#include <string>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "progress.hpp"
#include "ratsim/study/paper_study.hpp"
#include "ratsim/study/remedies_study.hpp"

namespace cli {

void study_command(const Arguments& arguments) {
  const StudyArguments& study = arguments.study;
  ProgressLine progress;
  ratsim::StudyOptions options{
      .config = load_settings(arguments.settings),
      .threads = count_or("--threads", arguments.threads, ratsim::StudyOptions{}.threads),
      .on_progress = points_done_on(progress)};
  if (study.full) {
    options.simulate_up_to.reset();
  } else if (study.simulate_up_to) {
    options.simulate_up_to = ratsim::detail::blaming(
        "--simulate-up-to", [&] { return ratsim::parse_byte_count(*study.simulate_up_to); });
  }
  const std::string path = arguments.out.report.value_or("study-" + study.name + ".html");
  Outputs outputs({arguments.settings.file.value_or("")});
  std::ostream* report = outputs.open("--report", path);
  std::ostream* csv = outputs.open("--csv", arguments.out.csv);

  const ratsim::StudyResult result =
      study.name == "paper" ? ratsim::paper_study(options) : ratsim::remedies_study(options);
  progress.clear();
  print_notes(result.notes);
  *report << result.report.html();
  if (csv != nullptr) {
    *csv << ratsim::to_csv(ratsim::to_table(result.points));
  }
  outputs.finish(printed(result, arguments.out));
  if (!arguments.out.report) {
    print_notes({"the report is in " + path});
  }
}

}  // namespace cli
