#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "ratsim/core/address.hpp"
#include "ratsim/core/clock.hpp"
#include "ratsim/core/grant.hpp"
#include "ratsim/core/ratio.hpp"
#include "ratsim/core/units.hpp"

namespace ratsim {

/// For `ways`: one set holds every entry.
inline constexpr std::nullopt_t fully_associative = std::nullopt;
/// For credits and bandwidths that may have no limit.
inline constexpr std::nullopt_t unlimited = std::nullopt;

inline constexpr GpuId max_gpus = 1024;

enum class Routing : std::uint8_t { stripe, hash, pair };
enum class TlbName : std::uint8_t { l1, l2 };
enum class Ordering : std::uint8_t { region, station, none };
enum class GuideSource : std::uint8_t { none, layout, profile };

/// A setting that a part of one's own has declared through `Setup`.
struct PartSetting {
  using Value = std::variant<std::uint32_t, bool, Bytes, Duration, Ratio, std::string>;

  std::string key;
  Value value;
  std::string meaning;
  friend bool operator==(const PartSetting& a, const PartSetting& b) {
    return a.key == b.key && a.value == b.value;
  }
};

/// Every setting, under the member path that is also its key (`config.l2.entries` is `l2.entries`).
/// The defaults are the `paper` preset; docs/settings.md has each one's meaning and source.
struct Config {
  struct Mmu {
    Hertz clock = 1_GHz;
    Bytes page_size = 2_MiB;
    std::vector<std::uint32_t> level_shifts = std::vector<std::uint32_t>({48, 39, 30, 21, 12});
    bool strict = false;
    std::vector<Mapping> map{};
    std::vector<Bytes> large_pages{};
    std::uint32_t coalesce = 1;
    std::uint32_t seed = 1;
    std::optional<Bytes> fragment_size = unlimited;
    Ordering ordering = Ordering::region;
    friend bool operator==(const Mmu&, const Mmu&) = default;
  } mmu{};

  struct L1 {
    std::uint32_t entries = 32;
    std::optional<std::uint32_t> ways = fully_associative;
    Duration latency = 50_ns;
    std::uint32_t mshrs = 256;
    std::uint32_t mshr_targets = 256;
    std::string policy = "lru";
    std::string index = "modulo";
    std::uint32_t shared_by = 1;
    friend bool operator==(const L1&, const L1&) = default;
  } l1{};

  struct L2 {
    std::uint32_t entries = 512;
    std::optional<std::uint32_t> ways = 2;
    Duration latency = 100_ns;
    std::uint32_t mshrs = 4096;
    std::uint32_t ports = 1;
    std::string policy = "lru";
    std::string index = "modulo";
    std::uint32_t banks = 1;
    friend bool operator==(const L2&, const L2&) = default;
  } l2{};

  struct Pwc {
    std::vector<std::uint32_t> entries = std::vector<std::uint32_t>({16, 32, 64, 128});
    std::optional<std::uint32_t> ways = 2;
    Duration latency = 50_ns;
    std::string policy = "lru";
    std::string index = "modulo";
    friend bool operator==(const Pwc&, const Pwc&) = default;
  } pwc{};

  struct Walker {
    std::uint32_t count = 100;
    Duration read_latency = 270_ns;
    std::string order = "fifo";
    std::uint32_t line_entries = 1;
    std::string table = "radix";
    std::uint32_t buckets = 65536;
    friend bool operator==(const Walker&, const Walker&) = default;
  } walker{};

  struct Pod {
    std::uint32_t gpus_per_node = 4;
    std::uint32_t stations = 16;
    std::uint32_t station_ports = 1;
    friend bool operator==(const Pod&, const Pod&) = default;
  } pod{};

  struct Fabric {
    BitsPerSecond link_bandwidth = 800_Gbps;
    Duration link_latency = 300_ns;
    Duration switch_latency = 300_ns;
    Bytes request_size = 256_B;
    Bytes header_size = 0_B;
    std::uint32_t tags = 2048;
    std::optional<std::uint32_t> credits = 512;
    Routing routing = Routing::stripe;
    Ratio efficiency{1};
    friend bool operator==(const Fabric&, const Fabric&) = default;
  } fabric{};

  struct Gpu {
    Duration fabric_latency = 120_ns;
    Duration memory_latency = 150_ns;
    Duration launch_latency = 0_ns;
    Duration start_skew = 0_ns;
    std::uint32_t skew_seed = 1;
    Duration step_latency = 0_ns;
    std::optional<BitsPerSecond> issue_bandwidth = unlimited;
    std::optional<BitsPerSecond> copy_bandwidth = unlimited;
    /// The roofline: dense operations at 16 bits, the memory's rate, and the part of each that kernels reach.
    Ratio tflops{1000};
    BitsPerSecond memory_bandwidth = 4000_GBps;
    Ratio compute_efficiency{0.7};
    Ratio memory_efficiency{0.8};
    friend bool operator==(const Gpu&, const Gpu&) = default;
  } gpu{};

  struct Node {
    Duration latency = 300_ns;
    BitsPerSecond bandwidth = 1600_GBps;
    friend bool operator==(const Node&, const Node&) = default;
  } node{};

  struct Pretranslate {
    std::optional<Duration> lead{};
    std::optional<std::uint32_t> pages = unlimited;
    friend bool operator==(const Pretranslate&, const Pretranslate&) = default;
  } pretranslate{};

  struct Prefetch {
    std::string policy = "none";
    GuideSource guide = GuideSource::none;
    TlbName level = TlbName::l2;
    std::uint32_t ahead = 1;
    std::uint32_t queue = 1024;
    std::uint32_t rows = 256;
    friend bool operator==(const Prefetch&, const Prefetch&) = default;
  } prefetch{};

  struct Speculation {
    std::uint32_t entries = 0;
    Bytes region = 1_GiB;
    Duration window = 270_ns;
    Duration penalty = 270_ns;
    friend bool operator==(const Speculation&, const Speculation&) = default;
  } speculation{};

  struct Range {
    std::uint32_t entries = 0;
    friend bool operator==(const Range&, const Range&) = default;
  } range{};

  struct Isolation {
    bool check = false;
    Duration check_latency = 10_ns;
    std::vector<Grant> grants{};
    bool private_entries = false;
    std::uint32_t way_partitions = 1;
    std::uint32_t walker_partitions = 1;
    friend bool operator==(const Isolation&, const Isolation&) = default;
  } isolation{};

  struct Shootdown {
    Duration latency = 100_ns;
    bool at_launch = false;
    friend bool operator==(const Shootdown&, const Shootdown&) = default;
  } shootdown{};

  struct Spine {
    std::optional<GpuId> leaf_gpus = unlimited;
    Ratio oversubscription{1};
    Duration latency = 1200_ns;
    friend bool operator==(const Spine&, const Spine&) = default;
  } spine{};

  struct ScaleOut {
    std::optional<GpuId> pod_gpus = unlimited;
    BitsPerSecond bandwidth = 400_Gbps;
    Duration latency = 2_us;
    std::uint32_t tags = 1U << 20U;
    Ratio oversubscription{1};
    friend bool operator==(const ScaleOut&, const ScaleOut&) = default;
  } scale_out{};

  struct ScaleAcross {
    std::optional<GpuId> site_gpus = unlimited;
    Metres distance = 10_km;
    Duration latency = 0_ns;
    Ratio oversubscription{1};
    friend bool operator==(const ScaleAcross&, const ScaleAcross&) = default;
  } scale_across{};

  struct Host {
    BitsPerSecond bandwidth = 32_GBps;
    Duration latency = 2_us;
    std::uint32_t tags = 1U << 14U;
    friend bool operator==(const Host&, const Host&) = default;
  } host{};

  struct Multipath {
    Ratio host_share{};
    Ratio network_share{};
    Bytes least_size = 1_MiB;
    bool balance = false;
    friend bool operator==(const Multipath&, const Multipath&) = default;
  } multipath{};

  struct L3 {
    std::uint32_t entries = 0;
    std::optional<std::uint32_t> ways = 8;
    Duration latency = 150_ns;
    std::string policy = "lru";
    std::string index = "modulo";
    friend bool operator==(const L3&, const L3&) = default;
  } l3{};

  struct Forward {
    std::uint32_t walkers = 0;
    std::uint32_t threshold = 50;
    Duration round_trip = 240_ns;
    Ratio held{1};
    Ratio false_positives{};
    friend bool operator==(const Forward&, const Forward&) = default;
  } forward{};

  /// What NCCL's kernels take. Each bandwidth is the payload that one channel sends.
  struct Nccl {
    std::uint32_t channels = 24;
    Duration call_latency = 4_us;
    Duration peer_latency = 200_ns;
    Duration step_latency = 200_ns;
    Duration ll128_latency = 500_ns;
    Duration fence_latency = 2_us;
    BitsPerSecond ll_bandwidth = 6_GBps;
    BitsPerSecond ll128_bandwidth = 20_GBps;
    BitsPerSecond simple_bandwidth = 20_GBps;
    std::uint32_t nvls_channels = 0;
    Ratio nvls_efficiency{0.85};
    friend bool operator==(const Nccl&, const Nccl&) = default;
  } nccl{};

  /// The process that area, energy and time are for. docs/cost.md has the formulas.
  struct Cost {
    Ratio ram_bit_area{0.0915};
    Ratio cam_bit_area{0.457};
    Ratio column_area{28.6};
    Ratio port_exponent{1.15};
    Ratio cam_bit_energy{0.371};
    Ratio wire_energy{21.6};
    Ratio column_energy{0.0258};
    Ratio fixed_time{50.1};
    Ratio wire_time{1.24};
    Ratio cam_time{0.987};
    bool sized_latencies = false;
    friend bool operator==(const Cost&, const Cost&) = default;
  } cost{};

  /// In order of key. `config_for<Policy>()` declares them.
  std::vector<PartSetting> parts{};

  friend bool operator==(const Config&, const Config&) = default;
};

}  // namespace ratsim
