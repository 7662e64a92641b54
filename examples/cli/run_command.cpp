#include <fmt/format.h>

#include <optional>

#include "arguments.hpp"
#include "inputs.hpp"
#include "outputs.hpp"
#include "progress.hpp"
#include "ratsim/io/request_writers.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/sim/run.hpp"

namespace cli {
namespace {

struct Writers {
  std::optional<ratsim::RequestWriter> requests;
  std::optional<ratsim::TraceWriter> trace;

  void operator()(const ratsim::Completion& completion, ratsim::GpuId destination) const {
    if (requests) {
      (*requests)(completion, destination);
    }
    if (trace) {
      (*trace)(completion, destination);
    }
  }
};

}  // namespace

void run_command(const Arguments& arguments) {
  const ratsim::Config config = load_settings(arguments.settings);
  const ratsim::Workload workload = load_workload(arguments.workload, config);
  Outputs outputs({arguments.workload.name, arguments.settings.file.value_or("")});
  Writers writers;
  if (std::ostream* stream = outputs.open("--requests", arguments.requests_out)) {
    writers.requests.emplace(*stream);
  }
  if (std::ostream* stream = outputs.open("--trace", arguments.trace_out)) {
    writers.trace.emplace(*stream);
  }

  ProgressLine progress;
  const ratsim::RunOptions options{.iterations = parse_count("--iterations", arguments.iterations),
                                   .threads = parse_count("--threads", arguments.threads),
                                   .on_progress = [&](double done) {
                                     outputs.check();
                                     progress.update([&](double seconds) {
                                       return done > 0 ? fmt::format("{:.0f}% simulated, about {:.0f} s left",
                                                                     100 * done, seconds * (1 - done) / done)
                                                       : "starting";
                                     });
                                   }};
  const ratsim::RunResult result = writers.requests || writers.trace
                                       ? ratsim::run(workload, config, options, writers)
                                       : ratsim::run(workload, config, options);
  progress.clear();
  outputs.finish(arguments.json ? ratsim::to_json(result).dump(2) + "\n" : ratsim::summary(result));
}

}  // namespace cli
