#include <algorithm>
#include <sstream>

#include "ratsim/report/detail/axis_scale.hpp"
#include "ratsim/report/run_report.hpp"
#include "ratsim/report/timeline.hpp"
#include "ratsim/study/detail/sweep_charts.hpp"
#include "ratsim/study/sweep_report.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

std::vector<std::string> labels_of(const ChartAxis& axis, const std::vector<double>& values) {
  std::vector<std::string> labels;
  const detail::AxisScale ruler(axis, values);
  std::ranges::transform(ruler.ticks(), std::back_inserter(labels), &detail::AxisScale::Tick::label);
  return labels;
}

/// The events of one kind, each as its name and its numbers.
std::vector<std::string> events_of(const Timeline& timeline, const std::string& category) {
  std::ostringstream text;
  timeline.write(text);
  std::vector<std::string> events;
  const Json trace = Json::parse(text.str());
  for (const Json& event : trace["traceEvents"]) {
    if (event.value("cat", "") == category) {
      const double size =
          category == "queue" ? event["args"]["depth"].get<double>() : event.value("dur", 0.0);
      events.push_back(
          fmt::format("{} {} {}", event["name"].get<std::string>(), event["ts"].get<double>(), size));
    }
  }
  return events;
}

TEST_CASE("Names stay text in CSV cells") {
  const TextTable table{{"a,b", "say \"hi\""},
                        {{"=1+1", "-2.5e-07"}, {" @x", "-cmd"}, {"two\nlines", "\xff"}}};
  CHECK(to_csv(table) == "\"a,b\",\"say \"\"hi\"\"\"\n'=1+1,-2.5e-07\n' @x,'-cmd\n\"two\nlines\",?\n");
}

TEST_CASE("Axes have round labels that enclose the values") {
  using Labels = std::vector<std::string>;
  CHECK(labels_of({}, {1.02, 1.46}) == Labels{"1.0", "1.1", "1.2", "1.3", "1.4", "1.5"});
  CHECK(labels_of({.scale = Scale::linear_from_zero}, {2900}) ==
        Labels{"0", "500", "1,000", "1,500", "2,000", "2,500", "3,000"});
  CHECK(labels_of({.scale = Scale::bytes}, {1024, 0x1p30}) == Labels{"1KiB", "1GiB"});
  CHECK(labels_of({.scale = Scale::log}, {0, 0.5, 20}) == Labels{"0.1", "1", "10", "100"});
  CHECK(labels_of({}, {1, 1}) == Labels{"0.90", "0.95", "1.00", "1.05", "1.10"});
}

TEST_CASE("A chart with no data, or none that fits, is still drawn") {
  for (const LineChart& chart :
       {LineChart{}, LineChart{"t", {"x", Scale::log}, {}, {{"s", {{0, 1}, {1, NAN}}}}}}) {
    CHECK_THAT(to_svg(chart), contains("</svg>") && !contains("nan") && !contains("inf"));
  }
  CHECK_THAT(to_svg(BarChart{}), contains("</svg>") && !contains("nan"));
  CHECK_REFUSED("needs a number for each", to_svg(BarChart{.parts = {"a", "b"}, .rows = {{"r", {1}}}}));
}

TEST_CASE("A sweep is charted along its sizes, with a line for each value of the next axis") {
  SweepResult result{
      .sweep = {.axes = {vary("size=2MiB,1MiB"), vary("gpus=8,16,32"), vary("l1.policy=lru,fifo")}}};
  for (std::size_t point = 0; point < 12; ++point) {
    result.points.push_back(
        {point, experiment_at(result.sweep, point), point == 5 ? Json() : Json{{"slowdown", point}}});
  }
  const detail::Figure figure{"slowdown", "Slowdown", {"y"}};
  const std::vector<LineChart> charts = detail::SweepCharts(result, {}).lines(figure);
  REQUIRE(charts.size() == 2);
  CHECK(charts[1].title == "Slowdown against size, L1 policy: fifo");
  CHECK(to_csv(to_table(charts[1])) ==
        "series,Size (bytes),y,estimated\nGPUs: 8,1048576,7,false\nGPUs: 8,2097152,1,false\n"
        "GPUs: 16,1048576,9,false\nGPUs: 16,2097152,3,false\nGPUs: 32,1048576,11,false\n");
  CHECK((charts[0].y.reach == std::vector<double>{0, 11} && charts[1].y.reach == charts[0].y.reach));

  const detail::SweepCharts chosen(result, {.x = "l1.policy", .series = "size"});
  CHECK(chosen.lines(figure).at(2).title == "Slowdown against L1 policy, GPUs: 32");
  CHECK(to_csv(to_table(chosen.heat_maps(figure).at(2))) ==
        "L1 policy,Size,y\nlru,2MiB,4\nfifo,2MiB,\nlru,1MiB,10\nfifo,1MiB,11\n");
  CHECK_REFUSED("'l2.ports', which the sweep does not vary", report(result, {.x = "l2.ports"}));
  CHECK_REFUSED("a cell for each pair", to_svg(HeatMap{.cells = {{1}}}));
}

TEST_CASE("Activity follows latency and live pages, in whatever order it hears of them") {
  // Page 0 is cold and then hit. Page 1 needs one read, and is live from 2,000 to 2,470.
  std::vector<Completion> records =
      support::translate(support::at_station_zero({{0, 0}, {2000, 1 << 21}, {2001, 0}, {4000, 0}}));
  if (GENERATE(true, false)) {
    std::ranges::reverse(records);
  }
  Activity activity({});
  for (const Completion& record : records) {
    activity(record, 0);
  }
  const std::vector<ActivityBin> bins = activity.bins();
  REQUIRE(bins.size() == 501);
  CHECK(bins[0] == ActivityBin{0_cycles, 1, 1280_cycles, 1280_cycles, 1280_cycles, 1});
  CHECK(bins[250] == ActivityBin{2000_cycles, 2, 50_cycles, 520_cycles, 470_cycles, 2});
  CHECK(bins[2464 / 8].live_pages == 2);
  CHECK(bins[2472 / 8].live_pages == 1);
}

TEST_CASE("A timeline shows walks, stalls and mean queue depths") {
  // The second page waits a cycle at the station, and from cycle 151 to 1,280 for the only walker.
  const Config config = support::settings({"walker.count=1"});
  const std::vector<Completion> records =
      support::translate(support::at_station_zero({{0, 0}, {0, 1 << 21}}), config);
  Timeline timeline(config);
  Timeline short_one(config, nullptr, {.gpus = 1, .slices = 1});
  for (const Completion& record : records) {
    timeline(record, 3);
    short_one(record, 3);
    short_one(record, 2);
  }
  using Events = std::vector<std::string>;
  CHECK(events_of(timeline, "walk") == Events{"walk 0.15 1.13", "walk 1.28 0.32"});
  CHECK(events_of(timeline, "stall") ==
        Events{"stall in input queues 0 0.001", "stall in walker queue 0.151 1.129"});
  // Bins are 8 cycles wide.
  CHECK(events_of(timeline, "queue") == Events{"input queues 0 0.125", "input queues 0.008 0", "L2 queue 0 0",
                                               "walker queue 0 0", "walker queue 0.144 0.125",
                                               "walker queue 0.152 1", "walker queue 1.28 0",
                                               "walks under way 0 0", "walks under way 0.144 0.25",
                                               "walks under way 0.152 1", "walks under way 1.6 0"});
  CHECK_FALSE(timeline.cut_short());
  CHECK(short_one.cut_short());
  CHECK(events_of(short_one, "walk") == Events{"walk 0.15 1.13"});
  CHECK(events_of(short_one, "cut") ==
        Events{"later walks are left out 0.15 0", "GPUs after this one are left out 0 0"});
}

TEST_CASE("Waits that touch become one stall, and only the earliest are kept") {
  detail::BusySpells stalls{2};
  for (const auto& [begin, end] :
       {std::pair{10, 12}, {20, 30}, {5, 10}, {11, 21}, {40, 41}, {0, 1}, {45, 46}}) {
    stalls.add(Cycles(begin), Cycles(end));
  }
  CHECK(stalls.spells == std::map<Cycles, Cycles>{{0_cycles, 1_cycles}, {5_cycles, 30_cycles}});
  CHECK(stalls.horizon == 40_cycles);
}

}  // namespace
