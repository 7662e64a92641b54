#include "ratsim/io/result_json.hpp"
#include "ratsim/study/answer_report.hpp"
#include "ratsim/study/sweep.hpp"
#include "ratsim/study/sweep_json.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

Experiment scattered(std::uint32_t seeds, std::uint32_t seed = 1) {
  return {.workload = {"random", 8, {}, {{"count", "200"}, {"seed", std::to_string(seed)}}}, .seeds = seeds};
}

TEST_CASE("An interval is Student's") {
  // The deviation is the root of 2.5, and the tables give 2.776 for four degrees of freedom.
  const Interval interval = interval_of(std::vector<double>{1, 2, 3, 4, 5});
  CHECK(interval.mean == 3);
  CHECK(std::abs(interval.margin - 2.776 * std::sqrt(2.5 / 5)) < 1e-3);
  CHECK(interval_of(std::vector<double>{0.1, 0.1, 0.1}) == Interval{0.1, 0});
}

TEST_CASE("Each seed is the run that those seeds give alone") {
  Experiment experiment = scattered(3, 5);
  experiment.config = support::settings({"gpu.start_skew=1us", "l1.policy=random", "l1.entries=2"});
  const Answer result = answer(experiment);
  double added = 0;
  for (std::uint32_t seed = 0; seed < 3; ++seed) {
    Config config = experiment.config;
    config.gpu.skew_seed += seed;
    config.mmu.seed += seed;
    const RunResult alone = run(generate(scattered(1, 5 + seed).workload, config), config);
    CHECK(result.runs.at(seed) == alone);
    added += to_nanoseconds(alone.added()) / 3;
  }
  const Json json = to_json(result);
  CHECK(std::abs(json["added_ns"].get<double>() - added) < 1e-6);
  CHECK((json["added_ns_interval"][0] < added && json["added_ns_interval"][1] > added));
  CHECK(sweep({experiment}).points.at(0).result["added_ns_interval"] == json["added_ns_interval"]);
}

TEST_CASE("Seeds that change nothing say so, and one seed is a plain run") {
  const Answer result = answer({.workload = {.gpus = 8, .size = 16_KiB}, .seeds = 2});
  CHECK(result.added_ns().margin == 0);
  CHECK_THAT(summary(result), contains("No seed changed a time"));
  CHECK(to_json(answer(scattered(1))) == to_json(run(generate(scattered(1).workload, {}))));
}

TEST_CASE("A redrawn iteration meets new pages") {
  Experiment experiment = scattered(1);
  experiment.warmup = 1;
  experiment.config.l2.entries = 8192;
  CHECK(answer(experiment).runs.at(0).stats.mmu.walks == 0);
  experiment.redraw = true;
  CHECK(answer(experiment).runs.at(0).stats.mmu.walks > 100);
  experiment.seeds = 2;
  CHECK(detail::sweep_from_json(to_json(Sweep{experiment})).base == experiment);
}

TEST_CASE("An explanation ranks the scarce resource first, and scales each assumption both ways") {
  Experiment experiment = scattered(1);
  experiment.config.walker.count = 1;
  const Answer scarce = answer(experiment, {.explain = true});
  CHECK(
      (scarce.ample.at(0).resource == Resource::walkers || scarce.ample.at(1).resource == Resource::walkers));
  CHECK(scarce.assumptions.at(0).key == "walker.read_latency");

  // A cold walk reads four levels.
  const Answer cold = answer({.workload = {.gpus = 8, .size = 16_KiB}}, {.explain = true});
  CHECK((cold.assumptions.at(0).value == "540ns" &&
         cold.assumptions.at(0).added_change_ns == Interval{4 * 270}));
  CHECK((cold.assumptions.at(1).value == "135ns" &&
         cold.assumptions.at(1).added_change_ns == Interval{-4 * 135}));
  CHECK(std::ranges::count(cold.assumptions, "l1.latency", &Variation::key) == 0);
}

TEST_CASE("An explanation names the changes that the workload refuses") {
  AnswerOptions options{.explain = true};
  options.workloads.make = [](const WorkloadSpec& spec, const Config& config) {
    if (config.walker.count != Config{}.walker.count) {
      throw InputError("it needs the usual walkers");
    }
    return generate(spec, config);
  };
  const Answer result = answer({.workload = {.gpus = 8, .size = 16_KiB}}, options);
  CHECK(std::ranges::count(result.ample, Resource::walkers, &Variation::resource) == 0);
  REQUIRE(result.refused.size() == 1);
  CHECK(to_json(result)["refused"][0]["key"] == "walker.count");
  CHECK_THAT(summary(result), contains("walker.count=6400") && contains("it needs the usual walkers"));
}

TEST_CASE("A saving inside its interval is not shown as one") {
  Answer result = answer(scattered(1));
  result.ample = {{"l2.ports", "64", Resource::l2_ports, {-500, 100}},
                  {"l1.entries", "2048", Resource::l1_capacity, {-900, 1000}}};
  CHECK_THAT(summary(result), contains("l2.ports=64") && !contains("l1.entries=2048"));
}

}  // namespace
