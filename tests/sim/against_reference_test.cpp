#include <algorithm>
#include <functional>
#include <numeric>
#include <string>
#include <vector>

#include "ratsim/core/settings.hpp"
#include "ratsim/sim/pod.hpp"
#include "reference/pod.hpp"
#include "support/catch.hpp"
#include "support/random_structures.hpp"

namespace {

using namespace ratsim;
using support::Dice;
using support::Int;
using support::ratio_of;
using support::u32;

void add_random_fabric(Dice& dice, reference::PodSettings& s) {
  const auto latency = [&] { return dice.pick({0, 1, 700, 3000, 12345}); };
  const auto ratio = [&] { return dice.pick({1'000'000, 1'500'000, 4'000'000}); };
  s.gpus = std::max(s.gpus, dice.between(2, 9));
  s.station_ports = dice.pick({1, 1, 2, 3});
  s.efficiency = dice.pick({1'000'000, 981'250, 500'000});
  s.leaf_gpus = dice.pick({0, 1, 2, 3});
  if (dice.one_in(2)) {
    s.pod_gpus = std::lcm(s.gpus_per_node, std::max<Int>(s.leaf_gpus, 1)) * dice.between(1, 2);
    s.site_gpus = s.pod_gpus * dice.between(0, 2);
  }
  s.spine_oversubscription = ratio();
  s.network_oversubscription = ratio();
  s.across_oversubscription = ratio();
  s.spine_latency = latency();
  s.network_latency = latency();
  s.across_latency = latency();
  s.host_latency = latency();
  s.across_metres = dice.between(0, 3);
  s.network_bps = dice.pick({400, 3000}) * 1'000'000'000;
  s.host_bps = dice.pick({256, 3000}) * 1'000'000'000;
  s.network_tags = dice.pick({1, 6, 5000});
  s.host_tags = dice.pick({1, 6, 5000});
  s.host_share = dice.pick({0, 0, 120'000, 500'000});
  s.network_share = dice.pick({0, 0, 333'333, 500'000});
  s.multipath_least = dice.pick({0, 1024});
}

void copy_fabric(const reference::PodSettings& s, Config& c) {
  const auto group = [](Int gpus) { return gpus == 0 ? std::nullopt : std::optional(u32(gpus)); };
  c.pod.station_ports = u32(s.station_ports);
  c.fabric.efficiency = ratio_of(s.efficiency);
  c.spine = {group(s.leaf_gpus), ratio_of(s.spine_oversubscription), Picoseconds(s.spine_latency)};
  c.scale_out = {group(s.pod_gpus), BitsPerSecond(s.network_bps), Picoseconds(s.network_latency),
                 u32(s.network_tags), ratio_of(s.network_oversubscription)};
  c.scale_across = {group(s.site_gpus), Metres(s.across_metres), Picoseconds(s.across_latency),
                    ratio_of(s.across_oversubscription)};
  c.host = {BitsPerSecond(s.host_bps), Picoseconds(s.host_latency), u32(s.host_tags)};
  c.multipath = {ratio_of(s.host_share), ratio_of(s.network_share), Bytes(s.multipath_least)};
}

/// Four requests to a region, spread out in time, while a neighbour's wide entry may arrive and let one hit.
void invite_overtaking(Dice& dice, reference::PodSettings& s) {
  s.request_size = 64;
  s.routing = "pair";
  s.link_bps = 100'000'000'000;
  s.tags = 2048;
  s.mmu.l1_mshrs = 64;
  s.mmu.l1_targets = 64;
  s.mmu.read_latency = 9;
  s.mmu.mapped.clear();
  s.mmu.ranges = {{.spa = Int{1} << 30, .bytes = Int{1} << 19}};
  if (dice.one_in(2)) {
    s.mmu.coalesce = 8;
  } else {
    s.mmu.large_page_shifts = {s.mmu.page_shift + 4};
  }
}

reference::PodSettings random_pod(Dice& dice) {
  const auto latency = [&] { return dice.one_in(5) ? 0 : dice.pick({1, 700, 1000, 3000, 12345, 30000}); };
  const auto rarely = [&](Int value) { return dice.one_in(4) ? value : 0; };
  reference::PodSettings s;
  s.mmu = support::random_mmu(dice);
  s.clock_hz = dice.pick({1'000'000'000, 1'000'000'000, 1'500'000'000, 1'600'000'000, 400'000'000});
  s.gpus = dice.one_in(20) ? 24 : dice.between(2, 6);
  s.gpus_per_node = dice.pick({1, 1, 2, 3});
  s.link_bps = dice.pick({100, 333, 800, 4096}) * 1'000'000'000;
  s.link_latency = latency();
  s.switch_latency = latency();
  s.request_size = dice.pick({64, 256});
  s.header_size = dice.pick({0, 0, 8, 24});
  s.tags = dice.pick({1, 2, 5, 16, 40, 2048});
  s.credits = dice.pick({0, 0, 0, 1, 2, 7});
  s.routing = dice.pick<const char*>({"stripe", "hash", "pair"});
  s.fabric_latency = latency();
  s.memory_latency = latency();
  s.node_latency = latency();
  s.node_bps = dice.pick({500, 12800}) * 1'000'000'000;
  s.launch_latency = rarely(latency());
  s.start_skew = rarely(latency());
  s.skew_seed = dice.between(0, 9);
  s.step_latency = rarely(latency());
  s.issue_bps = rarely(dice.pick({300, 2048}) * 1'000'000'000);
  s.copy_bps = rarely(dice.pick({700, 4096}) * 1'000'000'000);
  s.free_translation = dice.one_in(6);
  if (dice.one_in(3)) {
    support::add_random_mechanisms(dice, s.mmu);
    s.guide = dice.pick<std::string>({"none", "none", "layout", "profile"});
    s.shootdown_at_launch = dice.one_in(3);
    s.mmu.speculation_window = std::min(
        s.mmu.speculation_window, (s.fabric_latency + s.memory_latency) * s.clock_hz / 1'000'000'000'000);
  }
  if (dice.one_in(10)) {
    invite_overtaking(dice, s);
  }
  support::add_random_structures(dice, s.mmu);
  if (dice.one_in(3)) {
    add_random_fabric(dice, s);
  }
  return s;
}

Config config_of(const reference::PodSettings& s) {
  const auto rate = [](Int bits) { return bits == 0 ? std::nullopt : std::optional(BitsPerSecond(bits)); };
  Config c = support::config_of(s.mmu);
  c.mmu.clock = Hertz(s.clock_hz);
  c.pod.gpus_per_node = u32(s.gpus_per_node);
  c.fabric = {BitsPerSecond(s.link_bps), Picoseconds(s.link_latency), Picoseconds(s.switch_latency),
              Bytes(s.request_size),     Bytes(s.header_size),        u32(s.tags)};
  c.fabric.credits = s.credits == 0 ? std::nullopt : std::optional(u32(s.credits));
  c.fabric.routing = std::map<std::string, Routing>{
      {"stripe", Routing::stripe},
      {"hash", Routing::hash},
      {"pair",
       Routing::pair}}.at(s.routing);
  c.gpu = {Picoseconds(s.fabric_latency),
           Picoseconds(s.memory_latency),
           Picoseconds(s.launch_latency),
           Picoseconds(s.start_skew),
           u32(s.skew_seed),
           Picoseconds(s.step_latency),
           rate(s.issue_bps),
           rate(s.copy_bps)};
  c.node = {Picoseconds(s.node_latency), BitsPerSecond(s.node_bps)};
  set(c, "prefetch.guide", s.guide);
  c.shootdown.at_launch = s.shootdown_at_launch;
  copy_fabric(s, c);
  return c;
}

std::vector<reference::Step> random_steps(Dice& dice, Int gpus) {
  const bool stores_only = dice.one_in(2);
  const bool incast = dice.one_in(4);
  const Int dependent = dice.pick({2, 4, 1000});
  const Int largest = dice.pick({300, 2000, 6000, 15000});
  const Int footprint = dice.pick({1, 4000, 60000});
  // Whole requests from saturated ports are what the engine's short cuts are for.
  const Int grain = dice.pick({1, 256});
  const Int alike = dice.pick({2, 1000});
  std::vector<reference::Step> steps(static_cast<std::size_t>(dice.between(1, gpus > 6 ? 50 : 14)));
  Int position = 0;
  for (reference::Step& step : steps) {
    step.kind =
        stores_only
            ? "store"
            : dice.pick<const char*>({"store", "store", "load", "load", "atomic", "translate", "delay"});
    step.source = dice.between(0, gpus - 1);
    step.destination = incast ? 0 : dice.between(0, gpus - 1);
    step.npa = dice.between(0, footprint) * dice.pick({1, 256}) % 400'000 / grain * grain;
    step.bytes = dice.one_in(15) ? 0 : dice.between(1, largest) / grain * grain;
    step.tenant = dice.one_in(8) ? 1 : 0;
    step.earliest = dice.one_in(4) ? dice.between(0, 60) * 1000 : 0;
    step.duration = dice.between(0, 20) * 1000;
    while (position > 0 && dice.one_in(dependent)) {
      step.waits.push_back({dice.between(0, position - 1), dice.one_in(2), dice.one_in(3)});
    }
    if (position > 0 && dice.one_in(alike)) {
      // The same range for another GPU, as in a collective.
      const Int destination = step.destination;
      step = steps[static_cast<std::size_t>(position - 1)];
      step.destination = destination;
    }
    ++position;
  }
  return steps;
}

/// Turns some transfers into multicasts, each to some of the GPUs under its source's switch.
std::vector<reference::Step> with_multicasts(Dice& dice, const reference::PodSettings& s,
                                             const std::vector<reference::Step>& plain) {
  std::vector<reference::Step> steps;
  std::vector<Int> place_of;
  for (reference::Step step : plain) {
    for (reference::Wait& wait : step.waits) {
      wait.step = reference::at(place_of, wait.step);
    }
    const Int first = std::ssize(steps);
    const bool multicast = step.kind != "delay" && dice.one_in(s.gpus > 9 ? 12 : 3);
    for (Int turn = 0, start = dice.between(0, s.gpus - 1); multicast && turn < s.gpus; ++turn) {
      const Int member = (start + turn) % s.gpus;
      if (reference::same_group(step.source, member, s.leaf_gpus) &&
          reference::same_group(step.source, member, s.pod_gpus) && !dice.one_in(4)) {
        steps.push_back(step);
        steps.back().destination = member;
        steps.back().multicast_place = std::ssize(steps) - 1 - first;
      }
    }
    if (std::ssize(steps) == first) {
      steps.push_back(step);
    }
    place_of.push_back(dice.between(first, std::ssize(steps) - 1));
  }
  return steps;
}

Via via_of(const reference::Step& step) {
  if (!step.in_switch()) {
    return Via::any;
  }
  return step.multicast_place == 0 ? Via::multicast : Via::multicast_copy;
}

Workload workload_of(const std::vector<reference::Step>& steps, Int gpus) {
  Workload workload(u32(gpus));
  for (const reference::Step& step : steps) {
    std::vector<Dependency> after;
    for (const reference::Wait& wait : step.waits) {
      const Dependency dependency(u32(wait.step),
                                  wait.for_delivery ? Milestone::delivered : Milestone::complete);
      after.push_back(wait.immediate ? dependency.immediately() : dependency);
    }
    if (step.kind == "delay") {
      workload.add_delay({u32(step.source), Picoseconds(step.duration), Picoseconds(step.earliest)}, after);
    } else {
      workload.add(
          {u32(step.source), u32(step.destination), Npa(step.npa), Bytes(step.bytes), parse_op(step.kind),
           static_cast<TenantId>(step.tenant), Picoseconds(step.earliest), 0_B, via_of(step)},
          after);
    }
  }
  return workload;
}

std::vector<reference::Launch> random_launches(Dice& dice, const reference::PodSettings& settings) {
  std::vector<reference::Launch> launches(static_cast<std::size_t>(dice.between(1, 3)));
  const bool overlapping = dice.one_in(2) && settings.guide == "none" && !settings.shootdown_at_launch;
  Int time = 0;
  for (reference::Launch& launch : launches) {
    launch = {.at = overlapping ? std::optional(time) : std::nullopt,
              .steps = random_steps(dice, settings.gpus)};
    if (dice.one_in(4)) {
      launch.steps = with_multicasts(dice, settings, launch.steps);
    }
    if (settings.guide == "profile") {
      launch.steps = launches.front().steps;
    }
    time += dice.one_in(5) ? 0 : dice.between(0, 150) * 1000;
  }
  return launches;
}

/// Drives a pod as a host would, in steps of random length, and returns each step's two times.
template <class AnyPod>
std::vector<std::pair<Int, Int>> drive(AnyPod& pod, const std::vector<reference::Launch>& launches,
                                       Dice& dice) {
  std::vector<std::pair<Int, Int>> times;
  const auto record = [&](std::optional<Picoseconds> bound, std::span<const StepEvent> events) {
    for (const StepEvent& event : events) {
      if (!bound || event.time < *bound || event.time > pod.now()) {
        FAIL("the event at " << event.time.count() << " is out of turn");
      }
      bound = event.time;
      (event.milestone == Milestone::delivered ? times.at(event.id).first : times.at(event.id).second) =
          event.time.count();
    }
  };
  const auto advance = [&](Picoseconds time) {
    const std::optional<Picoseconds> bound = pod.next_event();
    record(bound, pod.advance(time));
  };
  const auto finish = [&] {
    if (dice.one_in(2)) {
      const std::optional<Picoseconds> bound = pod.next_event();
      record(bound, pod.drain());
    }
    while (const std::optional<Picoseconds> next = pod.next_event()) {
      advance(*next);
    }
  };
  for (const reference::Launch& launch : launches) {
    if (!launch.at) {
      finish();
    }
    while (launch.at && pod.now() < Picoseconds(*launch.at)) {
      advance(std::min(Picoseconds(*launch.at),
                       pod.now() + Picoseconds(dice.between(0, dice.pick({4000, 400000})))));
    }
    const std::size_t first = times.size();
    times.resize(first + launch.steps.size(), {-1, -1});
    pod.launch(workload_of(launch.steps, pod.gpus()), first);
    advance(pod.now());
  }
  finish();
  return times;
}

template <class Done>
std::string describe(Int source, Int destination, const Done& done) {
  return std::to_string(source)
      .append(" to ")
      .append(std::to_string(destination))
      .append(" ")
      .append(support::describe(done));
}

void compare_requests(std::vector<std::string> actual, const reference::PodResult& result) {
  std::vector<std::string> expected;
  expected.reserve(result.translated.size());
  for (const reference::Translated& request : result.translated) {
    expected.push_back(describe(request.source, request.destination, request.done));
  }
  std::ranges::sort(actual);
  std::ranges::sort(expected);
  REQUIRE(actual.size() == expected.size());
  if (const auto [mine, theirs] = std::ranges::mismatch(actual, expected); mine != actual.end()) {
    FAIL(*mine << " but expected " << *theirs);
  }
}

TEST_CASE("The pod agrees with the reference on every request and every step") {
  support::Coverage coverage(900);
  std::uint64_t at_rest = 0;
  for (std::uint64_t seed = 0; seed < support::seeds(900); ++seed) {
    INFO("seed " << seed);
    Dice dice(seed);
    const reference::PodSettings settings = random_pod(dice);
    const std::vector<reference::Launch> launches = random_launches(dice, settings);
    const reference::PodResult expected = reference::simulate(settings, launches);
    std::vector<std::pair<Int, Int>> expected_times;
    Int end = 0;
    for (const reference::StepTimes& step : expected.steps) {
      expected_times.emplace_back(step.delivered, step.complete);
      end = std::max(end, step.complete);
    }

    std::vector<std::string> requests;
    Cycles latest;
    const std::function<void(const Completion&, GpuId)> observer = [&](const Completion& c,
                                                                       GpuId destination) {
      if (c.request.id != requests.size() || std::exchange(latest, c.request.arrival) > c.request.arrival) {
        FAIL("the observer saw request " << c.request.id << " out of order");
      }
      requests.push_back(describe(c.request.source, destination, c));
    };
    PodOptions options{.gpus = u32(settings.gpus), .free_translation = settings.free_translation};
    Pod watched(config_of(settings), options, observer);
    const std::vector<std::pair<Int, Int>> times = drive(watched, launches, dice);
    compare_requests(requests, expected);
    REQUIRE(times == expected_times);
    REQUIRE(watched.now().count() == end);
    REQUIRE(watched.stats().round_trips.total().count() == expected.round_trips);
    REQUIRE(support::counts_of(watched.stats().mmu) == support::counts_of(expected));
    REQUIRE(support::counters_of(watched.stats().mmu) == expected.counters);
    if (expected.at_rest) {
      REQUIRE(support::describe_occupancy(watched.stats().mmu.occupancy) ==
              support::describe_occupancy(expected.occupancy));
      ++at_rest;
    }
    coverage.add(expected);

    Pod<> unwatched(config_of(settings), options);
    REQUIRE(drive(unwatched, launches, dice) == expected_times);
    REQUIRE(unwatched.stats() == watched.stats());

    options.short_cuts = false;
    Pod<> plain(config_of(settings), options);
    REQUIRE(drive(plain, launches, dice) == expected_times);
    REQUIRE(plain.stats() == watched.stats());
  }
  CHECK(coverage.rare_in_structures(1) == std::vector<std::string>{});
  CHECK(coverage.rare({"held behind an MSHR by region"}, 1) == std::vector<std::string>{});
  CHECK(at_rest >= support::seeds(900) / 2);
}

}  // namespace
