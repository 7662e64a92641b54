#include <map>

#include "ratsim/analytic/cost.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

std::map<std::string, std::uint64_t> bits_of(const std::vector<std::string>& changes = {}, GpuId gpus = 16) {
  std::map<std::string, std::uint64_t> bits;
  for (const StorageArray& array : storage_of(support::settings(changes), gpus)) {
    bits[array.name] += array.bits();
  }
  return bits;
}

TEST_CASE("The bits of the paper's Link MMU are those of the rules") {
  // An NPA has 57 bits and a page number 36. With the valid bit and the tenant that is 53, and a frame with
  // its rights is 34.
  const std::map<std::string, std::uint64_t> expected = {
      {"l1", 16 * 32 * (53 + 34 + 5)},         {"l1_mshrs", 16 * 256 * (53 + 9)},
      {"l1_mshr_targets", 16 * 256 * 256 * 9}, {"l2", 512 * (53 - 8 + 34 + 1)},
      {"l2_mshrs", 4096 * (53 + 16)},          {"pwc_0", 16 * (17 + 9 - 3 + 40 + 1)},
      {"pwc_1", 32 * (17 + 18 - 4 + 40 + 1)},  {"pwc_2", 64 * (17 + 27 - 5 + 40 + 1)},
      {"walkers", 100 * (53 + 40 + 2)},        {"receive_buffers", 16 * 512 * (2048 + 128)}};
  CHECK(bits_of() == expected);
}

TEST_CASE("Sharing, page size and credits change the bits") {
  CHECK(bits_of({"l1.shared_by=4"}).at("l1") == 4UL * 32 * (53 + 34 + 5));
  CHECK(bits_of({"mmu.page_size=4KiB"}).at("l1") == 16UL * 32 * (62 + 43 + 5));
  // With no credits to stop them, all tags of all other GPUs may arrive at one station.
  CHECK(bits_of({"fabric.credits=unlimited"}, 4).at("receive_buffers") == 16UL * 3 * 2048 * (2048 + 128));
  for (const std::string change : {"l3.entries=64", "range.entries=4", "speculation.entries=4",
                                   "prefetch.policy=stride", "prefetch.policy=next_page"}) {
    INFO(change);
    CHECK(cost_of(support::settings({change})).storage_bits > cost_of({}).storage_bits);
  }
}

TEST_CASE("Area and access time are near CACTI's for arrays that were left out of the fit") {
  struct Known {
    StorageArray array;
    double um2;
    double ns;
  };
  const Technology technology({});
  for (const auto& [array, um2, ns] : std::vector<Known>{{{"", 32, 52, 32, {}, 0, 1}, 1576, 0.162},
                                                         {{"", 64, 44, 32, 2, 0, 1}, 734, 0.092},
                                                         {{"", 4096, 44, 32, 2, 0, 1}, 27367, 0.242},
                                                         {{"", 65536, 44, 32, 2, 0, 1}, 464192, 1.055},
                                                         {{"", 512, 52, 32, {}, 0, 4}, 68727, 0.861},
                                                         {{"", 512, 0, 2048, 1, 0, 1}, 171350, 0.526},
                                                         {{"", 65536, 0, 16, 1, 0, 1}, 99297, 0.471}}) {
    INFO(array.entries);
    CHECK(std::abs(std::log(1e6 * technology.area_mm2(array) / um2)) < std::log(1.9));
    CHECK(std::abs(std::log(technology.access_ns(array) / ns)) < std::log(1.6));
  }
}

TEST_CASE("A user's process replaces the fitted one") {
  const Config config =
      support::settings({"cost.ram_bit_area=1", "cost.cam_bit_area=1", "cost.column_area=0"});
  CHECK(std::abs(1e6 * cost_of(config).area_mm2 - static_cast<double>(cost_of(config).storage_bits)) < 1);
}

TEST_CASE("Each constant of the process changes a cost or a time") {
  const auto figures = [](const Config& config) {
    const StorageArray array{.entries = 32, .tag_bits = 50, .data_bits = 30, .ports = 2};
    const Technology technology(config);
    return std::array{technology.area_mm2(array), technology.energy_pj(array), technology.access_ns(array)};
  };
  for (const SettingInfo& info : all_settings()) {
    if (info.key.starts_with("cost.") && info.origin == Origin::fitted) {
      INFO(info.key);
      CHECK(figures(support::settings({std::string(info.key) + "=3"})) != figures({}));
    }
  }
}

TEST_CASE("On request a larger TLB is slower, and a smaller one quicker") {
  const auto cold_latency = [](const std::vector<std::string>& changes) {
    const Completion done =
        support::translate(support::at_station_zero({{0, 0}}), support::settings(changes)).at(0);
    return done.done;
  };
  CHECK(cold_latency({"cost.sized_latencies=true"}) == cold_latency({}));
  CHECK(cold_latency({"l2.entries=65536"}) == cold_latency({}));
  CHECK(cold_latency({"cost.sized_latencies=true", "l2.entries=65536"}) > cold_latency({}));
  CHECK(cold_latency({"cost.sized_latencies=true", "l1.entries=4"}) < cold_latency({}));
}

}  // namespace
