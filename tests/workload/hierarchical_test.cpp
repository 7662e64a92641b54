#include <array>

#include "ratsim/workload/collective.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {
namespace {

using namespace ratsim;

/// 4 GPUs to a pod, and 3 pods to a site.
Config tiered() {
  return support::settings({"pod.gpus_per_node=1", "scale_out.pod_gpus=4", "scale_across.site_gpus=12"});
}

/// The bytes that stay in a pod, that cross pods within a site, and that cross sites.
std::array<Bytes, 3> bytes_by_tier(CollectiveKind kind, GpuId root = 0) {
  const Workload workload = collective(
      {.kind = kind, .gpus = 24, .size = 2400_B, .algorithm = Algorithm::hierarchical, .root = root},
      tiered());
  std::array<Bytes, 3> bytes{};
  for (StepId step = 0; step < workload.size(); ++step) {
    if (const Transfer* moved = workload.transfer(step);
        moved != nullptr && moved->source != moved->destination) {
      bytes.at((moved->source / 4 != moved->destination / 4 ? 1U : 0U) +
               (moved->source / 12 != moved->destination / 12 ? 1U : 0U)) += moved->bytes;
    }
  }
  return bytes;
}

TEST_CASE("A hierarchical collective moves each phase's share in its own tier") {
  using enum CollectiveKind;
  // Each of 24 GPUs sends 3/4 of 2,400 B, then 2/3 of the 600 B that it keeps, then half of 200 B.
  const std::array<Bytes, 3> scatter = {24 * 1800_B, 24 * 400_B, 24 * 100_B};
  CHECK(bytes_by_tier(reduce_scatter) == scatter);
  CHECK(bytes_by_tier(all_gather) == scatter);
  CHECK(bytes_by_tier(all_reduce) == std::array{2 * scatter[0], 2 * scatter[1], 2 * scatter[2]});
  CHECK(bytes_by_tier(all_to_all) == std::array{24 * 1800_B, 24 * 1600_B, 24 * 1200_B});
  // One copy to the other site, two more in each site, and three in each of six pods.
  CHECK(bytes_by_tier(broadcast, 17) == std::array{18 * 2400_B, 4 * 2400_B, 2400_B});
}

TEST_CASE("After a hierarchical all-gather or broadcast every GPU has each byte, and sent only what it had") {
  for (const CollectiveKind kind : {CollectiveKind::all_gather, CollectiveKind::broadcast}) {
    constexpr std::uint64_t size = 101;
    const Workload workload = collective(
        {.kind = kind, .gpus = 24, .size = Bytes(size), .algorithm = Algorithm::hierarchical, .root = 17},
        tiered());
    std::vector<std::vector<int>> copies(24, std::vector<int>(size));
    copies[17].assign(size, kind == CollectiveKind::broadcast ? 1 : 0);
    for (const bool local : {true, false}) {
      for (StepId step = 0; step < workload.size(); ++step) {
        const Transfer* moved = workload.transfer(step);
        if (moved == nullptr || local != (moved->source == moved->destination)) {
          continue;
        }
        for (std::uint64_t at = moved->npa.value(); at < (moved->npa + moved->bytes).value(); ++at) {
          copies[moved->destination].at(at) += local ? 1 : copies[moved->source].at(at);
        }
      }
    }
    CHECK(copies == std::vector(24, std::vector<int>(size, 1)));
  }
}

TEST_CASE("A hierarchical collective is all-pairs inside one tier, and needs even tiers") {
  const auto time = [](Algorithm algorithm, GpuId gpus) {
    return support::simulate(collective({.gpus = gpus, .algorithm = algorithm}, tiered()), tiered()).time;
  };
  CHECK(time(Algorithm::hierarchical, 4) == time(Algorithm::all_pairs, 4));
  CHECK(time(Algorithm::hierarchical, 12) < time(Algorithm::all_pairs, 12));
  CHECK_REFUSED("equally many of its GPUs in each unit of 4", time(Algorithm::hierarchical, 6));
}

}  // namespace
}  // namespace
