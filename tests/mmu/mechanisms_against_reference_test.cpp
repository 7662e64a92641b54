// Every mechanism and structure, and a host's commands, against the plain model.
#include <algorithm>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "ratsim/mmu/link_mmu.hpp"
#include "reference/mmu.hpp"
#include "support/catch.hpp"
#include "support/random_structures.hpp"

namespace {

using namespace ratsim;
using support::Dice;
using support::Int;
using support::u32;

/// Sources step through pages, mostly by a stride of their own, which gives the prefetchers something to
/// learn.
std::vector<reference::Request> strided_requests(Dice& dice, const reference::MmuSettings& settings) {
  const Int pages = dice.pick({4, 12, 40, 70});
  const Int longest_gap = dice.pick({1, 3, 10, 40});
  const Int sources = dice.between(1, 3);
  const Int tenants = dice.pick({1, 2});
  // With few offsets, requests often share a region and must keep their order.
  const Int last_offset = dice.pick({255, 255, 1023});
  std::map<Int, Int> page_of;
  std::vector<reference::Request> requests;
  for (Int id = 0, cycle = 0, count = dice.pick({30, 150, 400}); id < count; ++id) {
    cycle += dice.between(0, longest_gap);
    const Int source = dice.between(0, sources - 1);
    Int& page = page_of[source];
    page = dice.one_in(12) ? dice.between(0, pages - 1)
                           : (page + dice.pick({0, 1}) * (source == 2 ? pages - 1 : source + 1)) % pages;
    requests.push_back({id, cycle, dice.between(0, settings.stations - 1),
                        (page << settings.page_shift) + dice.between(0, last_offset),
                        dice.one_in(9) ? dice.between(0, tenants - 1) : source % tenants, source,
                        dice.pick<std::string>({"store", "load", "atomic", "translate"})});
  }
  return requests;
}

reference::Command random_command(Dice& dice, const reference::MmuSettings& settings, Int cycle,
                                  bool guided) {
  namespace command = reference::command;
  const Int tenant = dice.between(0, 1);
  const reference::Range range =
      support::random_range(dice, tenant, dice.between(0, 30), settings.page_shift);
  if (settings.check && dice.one_in(4)) {
    return {cycle, support::random_grant(dice, settings.page_shift)};
  }
  if (guided && dice.one_in(2)) {
    command::Guide guide{dice.between(0, settings.stations - 1),
                         std::vector<reference::Stream>(u32(dice.between(0, 3)))};
    for (reference::Stream& stream : guide.streams) {
      stream = {dice.between(0, 1), dice.between(0, 1), std::vector<Int>(u32(dice.between(0, 12)))};
      std::ranges::generate(stream.pages, [&] { return dice.between(0, 11); });
    }
    return {cycle, guide};
  }
  if (dice.one_in(3)) {
    return {cycle, command::ShootDown{dice.pick<reference::Scope>(
                       {{}, {tenant}, {tenant, range.npa + 1, range.bytes / 2}})}};
  }
  return dice.one_in(2) ? reference::Command{cycle, command::Remap{range}}
                        : reference::Command{cycle, command::Unmap{tenant, range.npa, range.bytes}};
}

struct Obey {
  LinkMMU<>* mmu;

  void operator()(const reference::command::Map& order) const { mmu->map(support::mapping_of(order.range)); }
  void operator()(const reference::command::Remap& order) const {
    mmu->remap(support::mapping_of(order.range));
  }
  void operator()(const reference::command::Unmap& order) const {
    mmu->unmap(Npa(order.npa), Bytes(order.bytes), static_cast<TenantId>(order.tenant));
  }
  void operator()(const reference::command::ShootDown& order) const {
    const auto& [tenant, npa, bytes] = order.scope;
    mmu->shoot_down({tenant ? std::optional(static_cast<TenantId>(*tenant)) : std::nullopt, Npa(npa),
                     bytes ? Bytes(*bytes) : Scope{}.bytes});
  }
  void operator()(const reference::Grant& grant) const { mmu->grant(support::grant_of(grant)); }
  void operator()(const reference::command::Guide& order) const {
    std::vector<PageStream> streams;
    streams.reserve(order.streams.size());
    for (const reference::Stream& stream : order.streams) {
      streams.push_back({static_cast<TenantId>(stream.tenant),
                         u32(stream.source),
                         {stream.pages.begin(), stream.pages.end()}});
    }
    mmu->guide(u32(order.station), streams);
  }
};

/// A host that jumps from event to event, or else uses the batch calls.
struct CommandingHost {
  LinkMMU<> mmu;
  bool batches;
  std::vector<std::string> done;
  std::vector<Int> shootdowns{};

  void record(const Completion& completion) {
    done.at(completion.request.id) = support::describe(completion);
  }

  void advance(Cycles cycle) {
    while (!batches && mmu.next_event().value_or(cycle + 1_cycles) <= cycle) {
      for (const Completion& completion : mmu.advance(*mmu.next_event())) {
        record(completion);
      }
      shootdowns.resize(mmu.shootdowns_completed(), mmu.now().count());
    }
    mmu.advance(cycle, [this](const Completion& completion) { record(completion); });
  }

  void submit(const reference::Request& r) {
    const Request request{
        static_cast<std::uint64_t>(r.id), Npa(r.npa),    Cycles(r.arrival), u32(r.station), u32(r.source),
        static_cast<TenantId>(r.tenant),  parse_op(r.op)};
    if (batches) {
      mmu.feed(std::span(&request, 1), [this](const Completion& completion) { record(completion); });
    } else {
      REQUIRE(mmu.submit(request));
    }
  }
};

TEST_CASE("Mechanisms and commands agree with the reference on every request and every count") {
  MmuStats all;
  support::Coverage coverage(800);
  for (std::uint64_t seed = 0; seed < support::seeds(800); ++seed) {
    INFO("seed " << seed);
    Dice dice(seed);
    reference::MmuSettings settings = support::random_mmu(dice);
    if (dice.one_in(10)) {
      support::shrink_pages(settings);
    }
    support::add_random_mechanisms(dice, settings);
    support::add_random_structures(dice, settings);
    const bool guided = dice.one_in(4);
    const std::vector<reference::Request> requests = strided_requests(dice, settings);
    std::vector<reference::Command> commands;
    for (Int cycle = 0, gap = dice.pick({30, 300, 100'000});
         (cycle += dice.between(0, gap)) < requests.back().arrival;) {
      commands.push_back(random_command(dice, settings, cycle, guided));
    }
    Config config = support::config_of(settings);
    config.prefetch.guide = guided ? GuideSource::layout : GuideSource::none;

    CommandingHost host{LinkMMU<>(config), dice.one_in(3), std::vector<std::string>(requests.size())};
    auto request = requests.begin();
    for (const reference::Command& command : commands) {
      for (; request != requests.end() && request->arrival <= command.cycle; ++request) {
        host.submit(*request);
      }
      host.advance(Cycles(command.cycle));
      std::visit(Obey{&host.mmu}, command.action);
    }
    std::for_each(request, requests.end(), [&](const reference::Request& rest) { host.submit(rest); });
    while (!host.mmu.idle()) {
      host.advance(host.mmu.now() + 100_cycles);
    }

    const reference::MmuResult expected =
        reference::replay(settings, requests, commands, host.mmu.now().count() + 100);
    for (std::size_t id = 0; id < requests.size(); ++id) {
      if (host.done[id] != support::describe(expected.done[id])) {
        FAIL("request " << id << ": " << host.done[id] << " but expected "
                        << support::describe(expected.done[id]));
      }
    }
    REQUIRE(support::counts_of(host.mmu.stats()) == support::counts_of(expected));
    REQUIRE((host.batches || host.shootdowns == expected.shootdowns));
    REQUIRE(support::counters_of(host.mmu.stats()) == expected.counters);
    REQUIRE(support::describe_occupancy(host.mmu.stats().occupancy) ==
            support::describe_occupancy(expected.occupancy));
    coverage.add(expected);
    all += host.mmu.stats();
  }
  // Each kind of event must have come up.
  CHECK(std::ranges::min(support::counts_of(all)) > static_cast<std::int64_t>(support::seeds(800) / 8));
  CHECK(all.denied > 100);
  CHECK(coverage.rare_in_structures(20) == std::vector<std::string>{});
  CHECK(coverage.rare({"held behind an MSHR by region", "l3_hit asked again", "shared L1 shot down",
                       "lost walk guessed", "second pool won for riders"},
                      2) == std::vector<std::string>{});
}

}  // namespace
