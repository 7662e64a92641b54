#include <map>
#include <set>
#include <string>
#include <vector>

#include "ratsim/core/settings.hpp"
#include "ratsim/sim/presets.hpp"
#include "ratsim/workload/collective.hpp"
#include "ratsim/workload/nccl/tuner.hpp"
#include "support/catch.hpp"
#include "support/graphs.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using nccl::detail::Choice;
using nccl::detail::Protocol;

constexpr std::array nccl_kinds = {CollectiveKind::all_to_all, CollectiveKind::all_reduce,
                                   CollectiveKind::all_gather, CollectiveKind::reduce_scatter,
                                   CollectiveKind::broadcast};

Workload as_nccl(CollectiveKind kind, GpuId gpus, Bytes size, const Config& config = {},
                 NcclBuffers buffers = NcclBuffers::staged) {
  return collective(
      {.kind = kind, .gpus = gpus, .size = size, .algorithm = Algorithm::nccl, .nccl_buffers = buffers},
      config);
}

TEST_CASE("An All-to-All takes NCCL's protocol and channels for each peer") {
  using nccl::detail::choose_for_peer;
  CHECK(choose_for_peer(8, 16_KiB, 32) == Choice{Protocol::ll, 1});
  CHECK(choose_for_peer(8, 16_KiB + 1_B, 32) == Choice{Protocol::simple, 1});
  CHECK(choose_for_peer(8, 130_KiB, 32) == Choice{Protocol::simple, 3});
  CHECK(choose_for_peer(8, 64_MiB, 32) == Choice{Protocol::simple, 4});
  CHECK(choose_for_peer(8, 65_MiB, 32) == Choice{Protocol::simple, 8});
  CHECK(choose_for_peer(3, 1_MiB, 32) == Choice{Protocol::simple, 8});
  CHECK(choose_for_peer(72, 1_MiB, 32) == Choice{Protocol::simple, 1});
}

TEST_CASE("A ring takes the protocol that NCCL's formula favours") {
  const auto on_eight_h100s = [](Bytes size) {
    return nccl::detail::choose_for_collective(CollectiveKind::all_gather, 8, size,
                                               {nccl::detail::bus_bandwidth(preset("h100")), 24});
  };
  // 10.8 us and 141 GB/s meet 27.3 us and 331 GB/s at 4.6 MB, which meet 32.2 us and 360 GB/s at 23 MB.
  CHECK(on_eight_h100s(100_KiB) == Choice{Protocol::ll, 3});
  CHECK(on_eight_h100s(4_MiB) == Choice{Protocol::ll, 24});
  CHECK(on_eight_h100s(5_MiB) == Choice{Protocol::ll128, 24});
  CHECK(on_eight_h100s(22_MiB).protocol == Protocol::ll128);
  CHECK(on_eight_h100s(23_MiB).protocol == Protocol::simple);
}

TEST_CASE("A large all-reduce on eight H100s is reduced in the switch, and one on four is not", "[long]") {
  using nccl::detail::Pattern;
  const auto pattern = [](GpuId ranks, Bytes size) {
    return nccl::detail::choose_for_collective(CollectiveKind::all_reduce, ranks, size, {360e3, 24, 16, 0.85})
        .pattern;
  };
  // At 1 GiB the ring's 360 GB/s carry 1.75 or 1.5 times the buffer, against NVLS's 272 or 204 GB/s.
  CHECK(pattern(8, 1_GiB) == Pattern::nvls);
  CHECK(pattern(4, 1_GiB) == Pattern::ring);
  CHECK(pattern(8, 1_KiB) == Pattern::ring);

  const auto time_with = [](const std::string& change) {
    Config config = preset("h100");
    set(config, change);
    return support::simulate(as_nccl(CollectiveKind::all_reduce, 8, 32_MiB, config), config).ideal_time;
  };
  CHECK(time_with("nccl.nvls_efficiency=0.85") < time_with("nccl.nvls_efficiency=0.8"));
  CHECK(time_with("nccl.nvls_efficiency=0.85") < time_with("nccl.nvls_channels=0"));
}

TEST_CASE("A tree sends each byte up the chain of ranks and down again") {
  // For 8 MiB on 64 GPUs at 100 GB/s, the formula gives the ring 504 us under LL and 433 under LL128, and
  // LL128's tree 432.
  const Config config = support::settings({"fabric.link_bandwidth=50Gb/s"});
  const Workload workload = as_nccl(CollectiveKind::all_reduce, 64, 8_MiB, config);
  CHECK(workload.bytes() == 8_MiB * 2 * 63);
  std::set<std::int64_t> hops;
  for (const Transfer& moved : support::remote_transfers(workload)) {
    hops.insert(std::int64_t{moved.destination} - moved.source);
  }
  CHECK(hops == std::set<std::int64_t>{-1, 1});
}

TEST_CASE("NCCL moves the payload of the plain algorithm, whatever the size and the buffers") {
  for (const CollectiveKind kind : nccl_kinds) {
    for (const Bytes size : {3_B, 100'001_B, 9_MiB + 7_B, 200_MiB + 1_B}) {
      const Bytes plain = collective({.kind = kind, .gpus = 7, .size = size}).bytes();
      for (const NcclBuffers buffers :
           {NcclBuffers::staged, NcclBuffers::registered, NcclBuffers::symmetric}) {
        CHECK(as_nccl(kind, 7, size, support::settings({"nccl.channels=3", "pod.stations=4"}), buffers)
                  .bytes() == plain);
      }
    }
  }
}

TEST_CASE("A small send is the call, the sender's work and one store with its flags") {
  const RunResult result = support::simulate(as_nccl(CollectiveKind::all_to_all, 2, 16_B),
                                             support::settings({"pod.gpus_per_node=1"}));
  // The store leaves after 4,000 + 2 x 200 + 200 + 1.334 ns, and meets the edge at 5,622 ns.
  CHECK(result.ideal_time == 5622_ns + 160_ps + 270_ns + 1140_ns);
  CHECK((result.stats.bytes == 16_B && result.stats.flag_bytes == 16_B));
}

TEST_CASE("In the paper's case each of twelve peers has a page of data and another for its flag") {
  const auto walks = [](NcclBuffers buffers) {
    return support::simulate(as_nccl(CollectiveKind::all_to_all, 16, 1_MiB, {}, buffers)).stats.mmu.walks;
  };
  CHECK(walks(NcclBuffers::staged) == 16UL * (12 + 12));
  CHECK(walks(NcclBuffers::registered) == 16UL * (1 + 12));
  CHECK(walks(NcclBuffers::symmetric) == 16UL * (1 + 1));
  std::set<std::uint64_t> offsets;
  for (const Transfer& moved : support::remote_transfers(as_nccl(CollectiveKind::all_to_all, 2, 128_KiB))) {
    offsets.insert((moved.npa - Npa{} - 4_MiB).count() % (2U << 20U));
  }
  // The flag, and the first of Simple's slots at 5,443,584 with its last stores.
  CHECK(offsets == std::set<std::uint64_t>{0, 1'249'280, 1'249'280 + 65'536 - 128});
}

TEST_CASE("No slot is written again before its receiver has worked on it") {
  for (const CollectiveKind kind : nccl_kinds) {
    const Workload workload = as_nccl(kind, 3, 20_MiB, support::settings({"nccl.channels=1"}));
    const std::vector<std::set<StepId>> before = support::ancestors(workload);
    std::map<std::pair<GpuId, Npa>, StepId> last_write;
    int rewrites = 0;
    for (StepId step = 0; step < workload.size(); ++step) {
      const Transfer* moved = workload.transfer(step);
      if (moved == nullptr || moved->bytes <= 128_B) {
        continue;
      }
      const auto [old, added] = last_write.try_emplace({moved->destination, moved->npa}, step);
      const auto read_it = [&, written = old->second](StepId work) {
        return workload.delay(work) != nullptr && workload.delay(work)->gpu == moved->destination &&
               before[work].contains(written);
      };
      CHECK((added || std::ranges::any_of(before[step], read_it)));
      rewrites += added ? 0 : 1;
      old->second = step;
    }
    CHECK(rewrites > 0);
  }
}

TEST_CASE("Each of NCCL's settings changes the steps") {
  const auto durations = [](const Config& config) {
    std::vector<Picoseconds> all;
    for (const Workload& workload : {as_nccl(CollectiveKind::all_to_all, 2, 1_KiB, config),
                                     as_nccl(CollectiveKind::all_to_all, 2, 1_MiB, config),
                                     as_nccl(CollectiveKind::all_gather, 8, 32_MiB, config)}) {
      workload.for_each_step(
          [&](const StepView& step) { all.push_back(step.delay != nullptr ? step.delay->duration : 0_ps); });
    }
    return all;
  };
  int keys = 0;
  for (const SettingInfo& info : all_settings()) {
    if (info.key.starts_with("nccl.") && !info.key.starts_with("nccl.nvls")) {
      INFO(info.key);
      Config config;
      const char* const other = info.key.ends_with("latency") ? "77ns" : "3GB/s";
      set(config, info.key, info.key.ends_with("channels") ? "2" : other);
      CHECK(durations(config) != durations({}));
      ++keys;
    }
  }
  CHECK(keys == 9);
}

TEST_CASE("NCCL is refused across pods, and past the limit of steps") {
  CHECK_THROWS_WITH(as_nccl(CollectiveKind::all_reduce, 16, 1_MiB, preset("h100")), contains("GPUs 0 and 8"));
  CHECK_NOTHROW(
      collective({.gpus = 16, .algorithm = Algorithm::nccl, .groups = {{0, 1}, {8, 9}}}, preset("h100")));
  for (const CollectiveKind kind : nccl_kinds) {
    CHECK_THROWS_WITH(as_nccl(kind, 64, 4096_GiB), contains("steps; the limit is"));
  }
}

}  // namespace
