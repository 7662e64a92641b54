#include <sstream>

#include "ratsim/io/astra_yaml.hpp"
#include "ratsim/workload/collective.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {
namespace {

using namespace ratsim;

astra::Network parse(const std::string& text) {
  std::istringstream stream(text);
  return astra::read_network(stream, "f");
}

astra::Network network(std::string_view topologies, std::string_view counts, std::string_view rates,
                       std::string_view latencies) {
  return parse(fmt::format("topology: [{}]\nnpus_count: [{}]\nbandwidth: [{}]\nlatency: [{}]\n", topologies,
                           counts, rates, latencies));
}

BitsPerSecond gibibytes(std::uint64_t count) { return BitsPerSecond(count << 33U); }

/// The nanoseconds that 64 MiB more take, which leaves out every latency.
double marginal_time(const astra::Network& fabric, CollectiveKind kind, Algorithm algorithm) {
  Config config;
  config.fabric.request_size = 16_KiB;
  config = astra::apply_network(fabric, config);
  const auto time = [&](Bytes size) {
    return support::simulate(collective({kind, fabric.gpus(), size, algorithm}, config), config).ideal_time;
  };
  return to_nanoseconds(time(128_MiB) - time(64_MiB));
}

/// Of 64 MiB at 50 GiB/s.
constexpr double one_link = 1e9 / 16 / 50;

TEST_CASE("ASTRA-sim's switches become the pod, the network and the sites") {
  const astra::Network three = parse(
      "# three levels\ntopology: [ Switch, Switch, Switch ]\nnpus_count: [ 8, 4, 2 ]\n"
      "bandwidth: [ 400.0, 50, 12.5 ]  # GB/s\nlatency:\n- 936.25\n- 1000\n- 5000\n");
  const Config config = astra::apply_network(three);
  CHECK(three.gpus() == 64);
  CHECK(config.fabric.link_bandwidth == gibibytes(25));
  CHECK(
      (config.fabric.link_latency == Duration(936250_ps) && config.fabric.switch_latency == Duration(0_ns)));
  CHECK(config.scale_out == Config::ScaleOut{.pod_gpus = 8, .bandwidth = gibibytes(50), .latency = 2_us});
  // With the network's 2 us, a way between sites takes the 10 us of the third dimension.
  CHECK(config.scale_across == Config::ScaleAcross{32, 0_m, 8_us, Ratio(4)});
  // The loop of 1,941.6 ns holds 204 requests of 9.54 ns.
  CHECK(config.fabric.credits == 512U);
}

TEST_CASE("A ring carries traffic between neighbours on both links, and other traffic at its bisection") {
  const astra::Network ring = network("Ring", "8", "50", "500");
  CHECK(marginal_time(ring, CollectiveKind::all_gather, Algorithm::ring) ==
        Approx(7.0 / 8 * one_link / 2).epsilon(0.02));
  // Each eighth travels 1, 1, 2, 2, 3, 3 or 4 hops, and a GPU has two links.
  CHECK(marginal_time(ring, CollectiveKind::all_to_all, Algorithm::all_pairs) ==
        Approx(16.0 / 8 * one_link / 2).epsilon(0.02));
  // Between the pods of a second dimension, a quarter travels 1, 1 or 2 hops.
  CHECK(marginal_time(network("Switch, Ring", "2, 4", "800, 50", "500, 500"), CollectiveKind::all_to_all,
                      Algorithm::all_pairs) == Approx(4.0 / 4 * one_link / 2).epsilon(0.02));
}

TEST_CASE("In a full mesh each pair has one link") {
  const astra::Network mesh = network("FullyConnected", "8", "50", "500");
  CHECK(marginal_time(mesh, CollectiveKind::all_to_all, Algorithm::all_pairs) ==
        Approx(one_link / 8).epsilon(0.02));
  CHECK(marginal_time(mesh, CollectiveKind::all_gather, Algorithm::ring) ==
        Approx(7.0 / 8 * one_link).epsilon(0.02));
}

TEST_CASE("Traffic beyond neighbours is refused on a ring whose bisection has no tier") {
  const astra::Network torus = network("Ring, Ring, Ring", "2, 4, 2", "50, 50, 25", "500, 500, 500");
  const auto check = [&](Algorithm algorithm) {
    astra::check_workload(torus, collective({.gpus = 16, .algorithm = algorithm}));
  };
  CHECK_NOTHROW(check(Algorithm::ring));
  CHECK_THAT(refusal([&] { check(Algorithm::all_pairs); }),
             contains("GPU 0 sends to GPU 4") && contains("dimension 2"));
}

TEST_CASE("A network file that cannot be mapped or read is refused with its cause") {
  const std::string rest = "npus_count: [8]\nbandwidth: [1]\nlatency: [1]\n";
  CHECK_REFUSED("f: topology: dimension 1 is 'Mesh', which is not one of",
                parse("topology: [Mesh]\n" + rest));
  CHECK_REFUSED("has 4 dimensions", network("Ring, Ring, Ring, Ring", "2,2,2,2", "1,1,1,1", "1,1,1,1"));
  CHECK_REFUSED("faster than the second",
                astra::apply_network(network("Ring, Ring, Ring", "2,2,4", "1,1,1", "1,1,1")));
  CHECK_REFUSED("npus_count: needs as many", parse("topology: [Switch, Switch]\n" + rest));
  CHECK_REFUSED("line 5: 'latency': appears twice", parse("topology: [Switch]\n" + rest + "latency: [2]"));
  CHECK_REFUSED("the nearest is topology", parse("topologie: [Switch]\n" + rest));
  CHECK_REFUSED("f: line ", parse("topology: [Switch\n" + rest));
}

}  // namespace
}  // namespace
