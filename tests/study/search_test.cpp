#include "ratsim/io/config_json.hpp"
#include "ratsim/study/search_report.hpp"
#include "support/catch.hpp"
#include "support/scratch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

Sweep grid_of(const std::vector<std::string>& axes) {
  Sweep plan{.base = {.workload = {"random", 4, {}, {{"count", "1500"}, {"footprint", "512MiB"}}},
                      .config = support::settings({"pod.gpus_per_node=1", "pod.stations=4"})}};
  std::ranges::transform(axes, std::back_inserter(plan.axes), vary);
  return plan;
}

/// By running every design.
std::optional<Config> cheapest_in(const SweepResult& all, double bound) {
  const PointResult* best = nullptr;
  for (const PointResult& point : all.points) {
    if (point["slowdown"] <= bound &&
        (best == nullptr || point["cost.area_mm2"] < (*best)["cost.area_mm2"])) {
      best = &point;
    }
  }
  return best == nullptr ? std::nullopt : std::optional(best->experiment.config);
}

TEST_CASE("Of 500 designs, a search finds the cheapest in a fifth of the runs", "[long]") {
  const Sweep grid =
      grid_of({"l1.mshrs=4..64", "l2.entries=16..256", "walker.count=4..64", "l2.mshrs=16..128"});
  const SweepResult all = sweep(grid);
  REQUIRE(all.points.size() == 500);
  std::vector<double> slowdowns;
  std::ranges::transform(all.points, std::back_inserter(slowdowns),
                         [](const PointResult& point) { return point["slowdown"]; });
  std::ranges::sort(slowdowns);
  for (const std::size_t passing : {5U, 25U, 100U, 250U, 400U}) {
    const double bound = slowdowns[passing] + 1e-9;
    INFO(bound);
    const SearchResult found = search({grid, bound});
    REQUIRE(found.cheapest);
    CHECK((found.cheapest->config == cheapest_in(all, bound)));
    CHECK(found.runs <= 100);
  }
  CHECK(!search({grid, (1 + slowdowns.front()) / 2}).cheapest);
}

TEST_CASE("A search resumes and shards to the same design") {
  Search plan{grid_of({"l1.mshrs=64,4,16", "walker.count=4..64", "l2.policy=lru,fifo"}), 8};
  plan.sweep.base.seeds = 3;
  const SearchResult whole = search(plan, {.threads = 1});
  REQUIRE(whole.cheapest);
  CHECK((whole.cheapest->seeds == 3 && whole.cheapest->slowdown.high() <= 8 && whole.runs < whole.grid_runs));

  const support::Scratch folder;
  const auto interrupt = [](const Progress& progress) {
    if (progress.done > 6) {
      throw Error("interrupted");
    }
  };
  CHECK_THROWS_WITH(search(plan, {.folder = folder.path(), .on_progress = interrupt}), "interrupted");
  const SearchResult resumed = search(plan, {.folder = folder.path()});
  CHECK((resumed.reused > 6 && to_json(resumed) == to_json(whole)));
  CHECK(read_config(folder.path() / "cheapest.json") == whole.cheapest->config);

  const support::Scratch shared;
  for (std::uint32_t shard = 0; shard < 3; ++shard) {
    static_cast<void>(search(plan, {.folder = shared.path(), .shard = {shard, 3}}));
  }
  CHECK(merge_search({shared.path()}).cheapest == whole.cheapest);
  std::filesystem::remove_all(shared.path() / "points");
  CHECK_REFUSED("a shard has not finished", merge_search({shared.path()}));
}

TEST_CASE("Too few credits are charged for the rate that they lose without translation") {
  Sweep grid{.base = {.workload = {.gpus = 8, .size = 4_MiB}, .warmup = 1},
             .axes = {vary("fabric.credits=4,512")}};
  REQUIRE(sweep(grid).points.at(0)["slowdown"] < 1.2);
  CHECK(search({grid, 1.2}).cheapest.value_or(Design{}).values == std::vector<std::string>{"512"});
}

TEST_CASE("A design must meet the bound in every condition") {
  Search plan{grid_of({"walker.count=1..64"}), 8};
  const auto walkers = [&] { return search(plan).cheapest.value_or(Design{}).config.walker.count; };
  const std::uint32_t for_heavy = walkers();
  plan.sweep.base.workload.options["count"] = "2";
  CHECK(walkers() < for_heavy);
  plan.sweep.axes.push_back(vary("count=2,1500"));
  CHECK(walkers() == for_heavy);
  plan.sweep.axes.push_back(vary("walker.read_latency=270ns,1080ns"));
  CHECK(walkers() == for_heavy);
  plan.conditions = {"walker.read_latency"};
  CHECK(walkers() > for_heavy);
}

TEST_CASE("A search that cannot have an answer is refused") {
  CHECK_REFUSED("for 3% it is 1.03", search({grid_of({"l1.mshrs=4,8"}), 0.03}));
  CHECK_REFUSED("needs a setting to vary", search({grid_of({"gpus=4,8"})}));
  CHECK_REFUSED("no design can be built", search({grid_of({"l2.entries=3,5"})}));
}

}  // namespace
