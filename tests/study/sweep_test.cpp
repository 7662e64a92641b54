#include <atomic>
#include <fstream>
#include <map>
#include <sstream>

#include "ratsim/io/output_file.hpp"
#include "ratsim/io/result_json.hpp"

#include "ratsim/study/merge.hpp"
#include "ratsim/study/sweep.hpp"
#include "ratsim/study/sweep_json.hpp"
#include "ratsim/study/sweep_table.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using Words = std::vector<std::string>;

Sweep small_sweep(const Words& axes) {
  Sweep plan{.base = {.workload = {.gpus = 8, .size = 16_KiB}}};
  for (const std::string& axis : axes) {
    plan.axes.push_back(vary(axis));
  }
  return plan;
}

WorkloadFactory counting(std::atomic<int>& made) {
  return {.make = [&made](const WorkloadSpec& spec, const Config& config) {
    ++made;
    return generate(spec, config);
  }};
}

TEST_CASE("An axis is a list, a range or both") {
  CHECK(vary("l2.entries = 16, 32,512") == Axis{"l2.entries", {"16", "32", "512"}});
  CHECK(vary("size=512KiB..2MiB,3MiB").values == Words{"512KiB", "1MiB", "2MiB", "3MiB"});
  CHECK(vary("size=1MiB..4GiB").values.size() == 13);
  CHECK(vary("gpus=8..128:x4").values == Words{"8", "32", "128"});
  CHECK(vary("l1.latency=0ns..1us:+500ns").values == Words{"0ns", "500ns", "1us"});
  CHECK(vary("mmu.clock=500MHz..1GHz").values == Words{"500MHz", "1GHz"});
  CHECK(vary("node.bandwidth=50GB/s..800Gb/s").values == Words{"400Gb/s", "800Gb/s"});
  CHECK(vary("pwc.entries=[2,2,2],[4,4,4]").values == Words{"[2,2,2]", "[4,4,4]"});
  CHECK(vary("workload=../a.xml,alltoall").values == Words{"../a.xml", "alltoall"});
  CHECK_REFUSED("is not KEY=VALUES", vary("size"));
  CHECK_REFUSED("size: a value is missing", vary("size=1MiB,,2MiB"));
  CHECK_REFUSED("steps over its end; stop at 64", vary("gpus=8..72"));
  CHECK_REFUSED("never rises", vary("gpus=16..8"));
  CHECK_REFUSED("never rises", vary("fabric.header_size=0B..16B"));
  CHECK_REFUSED("mixes kinds of unit", vary("l1.latency=1ns..8cycles"));
  CHECK_REFUSED("more than 100000 values", vary("fabric.tags=1..4000000000:+1"));
}

TEST_CASE("A sweep that is wrong throughout is refused before it runs") {
  CHECK_REFUSED("the nearest is gpus", sweep(small_sweep({"gpu=8"})));
  CHECK_REFUSED("the nearest is l2.entries", sweep(small_sweep({"l2.entires=8"})));
  CHECK_REFUSED("l1.latency: '5' has no unit", sweep(small_sweep({"l1.latency=5ns,5"})));
  CHECK_REFUSED("gpus: is varied twice", sweep(small_sweep({"gpus=8", "gpus=9"})));
  CHECK_REFUSED("gpus: has the value '8' twice", sweep(small_sweep({"gpus=8,8"})));
  CHECK_REFUSED("more than 100000 points", sweep(small_sweep({"l1.mshrs=1..400:+1", "l2.mshrs=1..400:+1"})));
}

TEST_CASE("Each point is the run that it stands for, and equal ideal runs are made once") {
  // The page size moves a paged buffer, and the clock moves edges, but the L1 changes nothing ideal.
  const Sweep plan = small_sweep({"layout=contiguous,paged", "mmu.page_size=64KiB,2MiB",
                                  "mmu.clock=1GHz,300MHz", "l1.latency=10ns,90ns", "iterations=2"});
  const SweepResult result = sweep(plan, {.threads = 3});
  REQUIRE(result.points.size() == 16);
  CHECK(result.ideal_runs == 6);
  CHECK(values_at(plan, 9) == Words{"paged", "64KiB", "1GHz", "90ns", "2"});
  for (const PointResult& point : result.points) {
    const Experiment& asked = point.experiment;
    Json alone = to_json(support::simulate(generate(asked.workload, asked.config), asked.config, 2));
    alone.erase("schema_version");
    alone.erase("config");
    CHECK(point.result == alone);
  }
  CHECK(to_csv(sweep(plan, {.threads = 1})) == to_csv(result));
}

struct EvictFirstWay : Fifo {
  static constexpr std::string_view name = "first_way";
  using Fifo::Fifo;
  static std::uint32_t victim(std::uint32_t /*set*/) { return 0; }
};
struct FirstWayInL1 : DefaultPolicy {
  using L1Replacement = EvictFirstWay;
};

TEST_CASE("A policy of one's own runs in the pod and in a sweep, under its name") {
  // Four sources take turns at three entries, one request at a time. LRU never hits, but a fixed victim
  // spares two.
  const Sweep plan = small_sweep({"layout=paged", "pod.stations=1", "fabric.credits=1", "l1.entries=3"});
  const PointResult own = sweep<FirstWayInL1>(plan).points.at(0);
  CHECK(sweep(plan).points.at(0)["outcomes.l1_hit"] == 0);
  CHECK(own["outcomes.l1_hit"] == 8 * 2 * 7);
  CHECK(own.experiment.config.l1.policy == "first_way");
}

TEST_CASE("A failed point is recorded, and the rest go on") {
  const support::Scratch folder;
  const Sweep plan = small_sweep({"l2.entries=33,32", "method=simulate,estimate"});
  const SweepResult result = sweep(plan, {.folder = folder.path()});
  CHECK(result.failures() == 2);
  CHECK_THAT(result.points[0].error, contains("l2.ways: 2 ways do not divide"));
  CHECK_THROWS_WITH(result.points[0]["slowdown"], contains("point 0 failed"));
  CHECK(result.points[2]["outcomes.walk"] == 8);
  CHECK(result.points[3]["time_ns"] == Approx(result.points[2]["time_ns"]).epsilon(0.01));
  CHECK_REFUSED("has no number 'walks'", result.points[3]["walks"]);
  CHECK(sweep(plan, {.folder = folder.path()}).reused == 4);
  CHECK(sweep(plan, {.folder = folder.path(), .retry_failed = true}).reused == 2);
}

TEST_CASE("Shards cover every point once, and a resumed sweep repeats none") {
  const Sweep plan = small_sweep({"size=4KiB..64KiB", "l1.latency=10ns,20ns"});
  const SweepResult whole = sweep(plan);
  const support::Scratch scratch;
  std::atomic<int> made = 0;
  const auto run_shard = [&](const char* name, Shard shard) {
    return sweep(plan, {.folder = scratch.path() / name, .shard = shard, .workloads = counting(made)});
  };
  CHECK(run_shard("a", {0, 3}).points.size() == 4);
  CHECK(run_shard("b", {1, 3}).points.size() == 3);
  const std::vector<std::filesystem::path> both = {scratch.path() / "a", scratch.path() / "b"};
  // From the largest size down, the points go round the shards: 8 9 6, 7 4 5, 2 3 0, 1.
  CHECK_REFUSED("3 of 10 points are missing:\n  point 0: size=4KiB l1.latency=10ns\n  point 5:", merge(both));
  CHECK(merge(both, {.partial = true}).points.size() == 7);

  CHECK(merge({both[0]}, {.folder = both[1], .partial = true}).points.size() == 7);

  static_cast<void>(run_shard("b", {2, 3}));
  CHECK(to_json(merge(both, {.folder = scratch.path() / "c"})) == to_json(whole));
  CHECK(support::contents(scratch.path() / "c" / "results.csv") == to_csv(whole));
  CHECK(made == 10);
  const SweepResult resumed = run_shard("a", {});
  CHECK(resumed.reused == 4);
  CHECK(made == 16);
  CHECK(resumed.points == whole.points);
}

TEST_CASE("A damaged or misplaced point is run again, with a note") {
  const support::Scratch folder;
  const Sweep plan = small_sweep({"gpus=5,6,7"});
  const SweepResult first = sweep(plan, {.folder = folder.path()});
  const std::filesystem::path points = folder.path() / "points";
  std::filesystem::resize_file(points / "000000.json", 100);
  write_file(points / "000001.json", support::contents(points / "000002.json"));
  const SweepResult second = sweep(plan, {.folder = folder.path()});
  CHECK(second.points == first.points);
  CHECK(second.reused == 1);
  CHECK_THAT(second.notes.at(1), contains("000001.json: is ignored: it holds another experiment"));
}

TEST_CASE("A folder that another sweep made, or none, is refused and left as it is") {
  const support::Scratch folder;
  const Sweep plan = small_sweep({"gpus=5,6", "size=1KiB"});
  SweepOptions options{.folder = folder.path(),
                       .workloads = {.fingerprint = [](const std::string&) { return "a"; }}};
  const std::string table = to_csv(sweep(plan, options));
  Sweep other = plan;
  other.base.config.l2.ports = 2;
  CHECK_REFUSED("another sweep, which differs in l2.ports", sweep(other, options));
  CHECK_REFUSED("differs in the values of 'gpus'", sweep(small_sweep({"gpus=5,7", "size=1KiB"}), options));
  CHECK_REFUSED("differs in the order of its axes", sweep(small_sweep({"size=1KiB", "gpus=5,6"}), options));
  options.workloads.fingerprint = [](const std::string&) { return "b"; };
  CHECK_REFUSED("differs in the content of a workload", sweep(plan, options));
  std::filesystem::remove(folder.path() / "sweep.json");
  CHECK_REFUSED("is not the folder of a sweep", sweep(plan, options));
  CHECK(support::contents(folder.path() / "results.csv") == table);
}

TEST_CASE("Progress ends at the whole, and throwing from it abandons the sweep") {
  Progress last;
  static_cast<void>(
      sweep(small_sweep({"gpus=5,6,7"}), {.on_progress = [&](const Progress& now) { last = now; }}));
  CHECK((last.done == 3 && last.total == 3));
  CHECK(last.fraction == Approx(1));
  const auto give_up = [](const Progress& /*progress*/) { throw Error("enough"); };
  CHECK_THROWS_WITH(sweep(small_sweep({"size=1024GiB,2048GiB"}), {.on_progress = give_up}), "enough");
}

TEST_CASE("A sweep file says what the flags can") {
  const auto read = [](const std::string& text) {
    std::istringstream stream(text);
    return read_sweep(stream, "s.json");
  };
  const Sweep plan =
      read(R"({"gpus": 8, "options": {"layout": "paged"}, "config": {"l1": {"entries": 8}}, // note
                              "vary": {"size": "1MiB..2MiB", "l2.entries": [16, "32..64"], "pwc.entries": [[2, 2, 2]]}})");
  CHECK(plan.axes == std::vector<Axis>{{"size", {"1MiB", "2MiB"}},
                                       {"l2.entries", {"16", "32", "64"}},
                                       {"pwc.entries", {"[2,2,2]"}}});
  CHECK(plan.base == Experiment{{"alltoall", 8, std::nullopt, {{"layout", "paged"}}},
                                support::settings({"l1.entries=8"})});
  CHECK(read(to_json(plan).dump()) == plan);
  CHECK_REFUSED("s.json: 'varry': unknown key of a sweep; the nearest is vary", read(R"({"varry": {}})"));
  CHECK_REFUSED("s.json: vary: must be a JSON object", read(R"({"vary": ["size"]})"));
  CHECK_REFUSED("s.json: schema_version: is '2'", read(R"({"schema_version": 2})"));
  CHECK_REFUSED("s.json: gpus: '-1' is negative", read(R"({"gpus": -1})"));
}

TEST_CASE("A shard is given, or taken from the launcher") {
  const auto shard = [](const char* text, const std::map<std::string, std::string>& variables) {
    return parse_shard(text, [&](const char* name) {
      return variables.contains(name) ? variables.at(name).c_str() : nullptr;
    });
  };
  std::map<std::string, std::string> array = {{"SLURM_ARRAY_TASK_ID", "5"},    {"SLURM_ARRAY_TASK_MIN", "1"},
                                              {"SLURM_ARRAY_TASK_MAX", "7"},   {"SLURM_ARRAY_TASK_STEP", "2"},
                                              {"SLURM_ARRAY_TASK_COUNT", "4"}, {"SLURM_PROCID", "1"}};
  CHECK(shard("2/8", array) == Shard{2, 8});
  CHECK(shard("slurm", array) == Shard{2, 4});
  array["SLURM_ARRAY_TASK_STEP"] = "1";  // as for --array=1,3,5,7
  CHECK(shard("slurm", array) == Shard{2, 4});
  array["SLURM_STEP_NUM_TASKS"] = "3";
  CHECK(shard("slurm", array) == Shard{7, 12});
  array["SLURM_ARRAY_TASK_MAX"] = "9";
  CHECK_REFUSED("not evenly spaced", shard("slurm", array));
  CHECK(shard("mpi", {{"PMI_RANK", "1"}, {"PMI_SIZE", "2"}}) == Shard{1, 2});
  CHECK_REFUSED("start this with mpirun", shard("mpi", array));
  CHECK_REFUSED("PMI_RANK: the value is missing", shard("mpi", {{"PMI_SIZE", "2"}}));
  CHECK_REFUSED("there is no shard 2 of 2", shard("2/2", {}));
}

}  // namespace
