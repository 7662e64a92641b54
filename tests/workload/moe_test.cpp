#include "ratsim/workload/moe.hpp"

#include <map>
#include <ranges>
#include <set>

#include "ratsim/workload/footprint.hpp"
#include "support/catch.hpp"
#include "support/graphs.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using support::remote_transfers;
using Transfers = std::vector<Transfer>;

/// Two GPUs with two experts and two tokens each. A token is 132 B in FP8, and 256 B in BF16.
Moe tiny(MoeLayout layout) {
  Moe shape;
  shape.model = {"tiny", 128, 3, 1, 4, 2, 1000};
  shape.gpus = 2;
  shape.tokens = 2;
  shape.layers = 1;
  shape.layout = layout;
  shape.routing.choices = {2, 3, 0, 2, 0, 1, 2, 3};
  return shape;
}

Transfers call(const Workload& workload, std::size_t index) {
  return remote_transfers(workload, workload.sections().at(index));
}

TEST_CASE(
    "DeepEP's dispatch brings a GPU about 7 MiB over 116 pages, and its combine 14 MiB over up to 228") {
  Moe shape;
  shape.gpus = GENERATE(8U, 64U);
  shape.layers = 1;
  shape.layout = MoeLayout::deepep;
  const Workload workload = moe(shape);
  const auto busiest = [&](std::size_t index) {
    std::map<GpuId, std::set<std::uint64_t>> pages;
    for (const Transfer& moved : call(workload, index)) {
      if (moved.flag_bytes == 0_B) {
        pages[moved.destination].insert(
            {moved.npa.value() >> 21U, (moved.npa.value() + moved.bytes.count() - 1) >> 21U});
      }
    }
    std::size_t most = 0;
    for (const auto& [gpu, own] : pages) {
      most = std::max(most, own.size());
    }
    return most;
  };
  const double remote = 1024.0 * (shape.gpus - 1);
  CHECK(static_cast<double>(workload.sections()[0].bytes.count()) == Approx(remote * 7408).epsilon(0.02));
  CHECK(static_cast<double>(workload.sections()[1].bytes.count()) == Approx(remote * 14336).epsilon(0.02));
  if (shape.gpus == 64) {
    CHECK(busiest(0) == 116);
    CHECK(busiest(1) >= 200);
    CHECK(busiest(1) <= 228);
    shape.phases = MoePhases::dispatch;
    CHECK(std::ranges::max(pages_touched(moe(shape), support::settings({"pod.gpus_per_node=1"}))) == 116 + 1);
  }
}

TEST_CASE("DeepEP V2 sends a token once to a GPU, into its source's range, between two barriers") {
  // A dispatched token takes 128 + 32 + 32 B, and a combined one 256 + 32 B. Both of GPU 0's tokens have an
  // expert on GPU 1, and one of GPU 1's has both its experts on GPU 0.
  const Workload workload = moe(tiny(MoeLayout::deepep_v2));
  const auto flags = [](GpuId from, std::uint64_t npa, Bytes bytes) {
    return Transfer{from, 1 - from, Npa(npa), bytes, Op::store, 0, 0_ps, bytes};
  };
  const auto between_barriers = [&](Transfers data) {
    for (const bool before : {true, false}) {
      data.insert(before ? data.begin() : data.end(), {flags(0, 8, 4_B), flags(1, 8, 4_B)});
    }
    return data;
  };
  constexpr std::uint64_t counts = 24'592;
  const Npa buffer = Npa{} + 14_MiB;
  CHECK(call(workload, 0) == between_barriers({flags(0, counts, 8_B),
                                               flags(0, counts + 16, 16_B),
                                               {0, 1, buffer, 2 * 192_B},
                                               flags(1, counts + 8, 8_B),
                                               flags(1, counts + 32, 16_B),
                                               {1, 0, buffer + 2 * 192_B, 192_B}}));
  CHECK(call(workload, 1) ==
        between_barriers(
            {{1, 0, buffer + 2 * 288_B, 256_B}, {1, 0, buffer + 3 * 288_B, 256_B}, {0, 1, buffer, 256_B}}));
}

TEST_CASE("DeepEP's addresses follow its formulas, and each flag follows its data") {
  // Signal arrays are 128 B, and areas 4 x 2 x 260 B. The receive areas start at 4,416 and 6,496.
  const Workload workload = moe(tiny(MoeLayout::deepep));
  const auto flag = [](GpuId from, GpuId to, std::uint64_t npa) {
    return Transfer{from, to, Npa(npa), 4_B, Op::store, 0, 0_ps, 4_B};
  };
  CHECK(call(workload, 0) == Transfers{{0, 1, Npa(4416), 296_B},
                                       flag(0, 1, 0),
                                       {0, 1, Npa(4416 + 4 * 148), 148_B},
                                       flag(0, 1, 8),
                                       {1, 0, Npa(4416 + 2 * 148), 148_B},
                                       flag(1, 0, 4),
                                       {1, 0, Npa(4416 + 6 * 148), 148_B},
                                       flag(1, 0, 12)});
  CHECK(call(workload, 1) == Transfers{{1, 0, Npa(6496 + 4 * 260), 256_B},
                                       {1, 0, Npa(6496 + 6 * 260), 256_B},
                                       {1, 0, Npa(6496 + 5 * 260), 256_B},
                                       flag(1, 0, 136),
                                       flag(1, 0, 140),
                                       {0, 1, Npa(6496), 256_B},
                                       {0, 1, Npa(6496 + 2 * 260), 256_B},
                                       flag(0, 1, 128),
                                       flag(0, 1, 132)});
  const std::vector<std::set<StepId>> before = support::ancestors(workload);
  for (const StepId step : std::views::iota(workload.sections()[1].first, workload.size())) {
    for (const StepId earlier : std::views::iota(0U, workload.sections()[0].end)) {
      if (workload.transfer(earlier)->destination == workload.transfer(step)->source) {
        REQUIRE(before[step].contains(earlier));
      }
    }
  }
}

TEST_CASE("Packed buffers have no gaps, and may carry a token once for each GPU") {
  Moe shape = tiny(MoeLayout::packed);
  CHECK(call(moe(shape), 0) == Transfers{{0, 1, 0_npa, 396_B}, {1, 0, 132_npa, 264_B}});
  CHECK(call(moe(shape), 1) == Transfers{{0, 1, 0x200000_npa, 512_B}, {1, 0, 0x200100_npa, 768_B}});
  shape.once_per_gpu = true;
  shape.fp8_dispatch = false;
  CHECK(call(moe(shape), 0) == Transfers{{0, 1, 0_npa, 512_B}, {1, 0, 256_npa, 256_B}});
}

TEST_CASE("Tutel sends every slot, full or not, and drops what overflows") {
  Moe shape = tiny(MoeLayout::tutel);
  const auto first = [&](double capacity) {
    shape.capacity = capacity;
    const Transfer moved = call(moe(shape), 0).front();
    return std::pair(moved.bytes / 132_B, (moved.bytes - moved.flag_bytes) / 132_B);
  };
  CHECK(first(1) == std::pair(4UL, 3UL));
  CHECK(first(2.5) == std::pair(8UL, 3UL));
  CHECK(first(0) == std::pair(4UL, 3UL));
  shape.tokens = 4;
  shape.routing.choices = {2, 3};
  CHECK(first(1) == std::pair(4UL, 4UL));
  CHECK(first(0) == std::pair(8UL, 8UL));
  CHECK(first(-1) == std::pair(4UL, 4UL));
  CHECK_REFUSED("no slot", first(0.5));
}

TEST_CASE("Layers and steps have compute between them, and reuse their buffers or not") {
  Moe shape = tiny(MoeLayout::packed);
  shape.layers.reset();
  shape.steps = 2;
  shape.operations_per_second = 768'000'000'000;  // a microsecond for a token
  const Workload reused = moe(shape);
  REQUIRE(reused.sections().size() == 8);
  CHECK(reused.sections()[7].name == "step 1 layer 1 combine");
  CHECK(call(reused, 6) == call(reused, 0));
  CHECK(reused.delay(reused.sections()[0].end)->duration == 3_us);
  CHECK(reused.delay(reused.sections()[0].end + 1)->duration == 5_us);
  CHECK(reused.delay(reused.sections()[1].end)->duration == 20_us);
  shape.fresh_buffers = true;
  const Config config = support::settings({"pod.gpus_per_node=1"});
  CHECK(pages_touched(reused, config)[0] == 2);
  CHECK(pages_touched(moe(shape), config)[0] == 8);
}

TEST_CASE("Drawn routing has the loads that were asked for, and no token picks an expert twice") {
  const auto shares = [](const ExpertRouting& routing, ExpertId experts, std::uint32_t top_k) {
    const std::vector<ExpertId> chosen = detail::ExpertChooser(routing, experts, top_k, 1).choose(1, 20000);
    std::vector<double> loads(experts);
    bool distinct = true;
    for (std::size_t at = 0; at < chosen.size(); ++at) {
      loads[chosen[at]] += 1.0 / static_cast<double>(chosen.size());
      distinct = distinct && (at % top_k == 0 || chosen[at] != chosen[at - 1]);
    }
    CHECK(distinct);
    return loads;
  };
  ExpertRouting routing;
  CHECK(std::ranges::max(shares(routing, 8, 2)) == Approx(0.125).epsilon(0.05));
  routing.skew = 5.8;
  CHECK(64 * std::ranges::max(shares(routing, 64, 8)) == Approx(5.8).epsilon(0.03));
  CHECK_REFUSED("skew: must be from 1 to 4", shares(routing, 8, 2));
  routing.skew.reset();
  routing.loads = {{1, 1, 1, 1}, {5, 3, 2, 0}};
  CHECK(shares(routing, 4, 2)[0] == Approx(0.5));
  CHECK(shares(routing, 4, 2)[1] == Approx(0.3).epsilon(0.03));
  CHECK(shares(routing, 4, 2)[3] == 0);
  CHECK_REFUSED("top-3 cannot give", shares(routing, 4, 3));
}

TEST_CASE("Models have their published shapes, and one that does not fit is refused") {
  const std::map<std::string, Bytes> per_token = {{"deepseek-v3", 70272_B},
                                                  {"mixtral-8x7b", 131072_B},
                                                  {"qwen3-235b", 192512_B},
                                                  {"llama-3-70b", 327680_B}};
  for (const Model& known : all_models()) {
    CHECK(known.kv_bytes * known.layers == per_token.at(known.name));
  }
  Moe shape;
  shape.gpus = 72;
  CHECK_REFUSED("256 experts do not divide over 72 GPUs", moe(shape));
  shape.model = model("Llama-3-70B");
  CHECK_REFUSED("dense model", moe(shape));
  CHECK_REFUSED("is not one of deepseek-v3", model("gpt"));
  shape = tiny(MoeLayout::packed);
  shape.routing.choices = {1, 1};
  CHECK_REFUSED("picks expert 1 twice", moe(shape));
  shape = tiny(MoeLayout::packed);
  shape.steps = 10'000'000;
  CHECK_REFUSED("the limit is", moe(shape));
}

TEST_CASE("Where buffers are not padded, tokens that choose no expert send no payload") {
  const MoeLayout layout = GENERATE(MoeLayout::packed, MoeLayout::deepep, MoeLayout::deepep_v2);
  Moe shape = tiny(layout);
  std::ranges::fill(shape.routing.choices, no_expert);
  CHECK(support::simulate(moe(shape)).stats.bytes == 0_B);
}

}  // namespace
