#include "../../examples/astra_stand_in.hpp"
#include "ratsim/adapter/astra_sim.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using Log = std::vector<std::string>;

struct Recorder {
  astra::Backend<> backend;
  Log log;

  explicit Recorder(const std::vector<std::string>& changes = {}, const astra::BufferLayout& layout = {})
      : backend(support::settings(changes), {.gpus = 12}, layout) {}

  auto note(const std::string& what) {
    return [this, what] { log.push_back(fmt::format("{} {}", what, to_nanoseconds(backend.now()))); };
  }

  std::uint64_t walks() {
    backend.run();
    return backend.pod().stats().mmu.walks;
  }
};

// The first hop of the two-hop example: delivered at 2,578.56 ns, and acknowledged 1,140 ns later.
TEST_CASE("A receive ends on delivery and a send on completion, each at the next whole nanosecond") {
  Recorder r;
  r.backend.receive({0, 4, 256_B}, r.note("received"));
  r.backend.send({0, 4, 256_B}, r.note("sent"));
  r.backend.schedule(2579_ns, r.note("timer"));
  r.backend.schedule(1_ps, r.note("soon"));
  r.backend.run();
  CHECK(r.log == Log{"soon 1", "timer 2579", "received 2579", "sent 3719"});
  CHECK(r.backend.unmatched() == 0);
}

TEST_CASE("A back end refuses a message that its network could not carry as fast, and reports the others") {
  Recorder r;
  r.backend.keep_to({{{.npus = 2}, {.npus = 6, .topology = astra::Topology::ring}, {.npus = 1}}});
  CHECK_REFUSED("GPU 0 sends to GPU 4, beyond its neighbours", r.backend.send({0, 4, 256_B}, {}));
  r.backend.send({0, 10, 512_B}, {});
  r.backend.run();
  CHECK(r.backend.translations().stats.requests() == 2);
}

TEST_CASE("A receive may be posted in flight, after delivery or after completion") {
  const std::int64_t posted = GENERATE(1000, 3000, 9000);
  Recorder r;
  r.backend.send({0, 4, 256_B}, {});
  r.backend.schedule(1_ns * posted, [&] {
    r.backend.receive({0, 4, 256_B}, r.note("received"));
    CHECK(r.log.empty());
  });
  r.backend.run();
  CHECK(r.log == Log{fmt::format("received {}", std::max<std::int64_t>(posted, 2579))});
}

TEST_CASE("Equal messages pair up in order, and others never") {
  Recorder r;
  for (const astra::Envelope& other :
       {astra::Envelope{1, 4, 256_B}, {0, 5, 256_B}, {0, 4, 128_B}, {0, 4, 256_B, 1}}) {
    r.backend.receive(other, r.note("wrong"));
  }
  r.backend.receive({0, 4, 256_B}, r.note("first"));
  r.backend.receive({0, 4, 256_B}, r.note("second"));
  r.backend.send({0, 4, 256_B}, {});
  r.backend.schedule(10_us, [&] { r.backend.send({0, 4, 256_B}, {}); });
  r.backend.run();
  // The second leaves by the next station, which finds the page in the L2: 150 cycles in place of 1,280.
  CHECK(r.log == Log{"first 2579", "second 11449"});
  CHECK(r.backend.unmatched() == 4);
}

TEST_CASE("Empty messages and those to oneself end too") {
  Recorder r;
  for (const astra::Envelope& envelope : {astra::Envelope{0, 4, 0_B}, {3, 3, 1_KiB}}) {
    r.backend.send(envelope, r.note("sent"));
    r.backend.receive(envelope, r.note("received"));
  }
  CHECK(r.walks() == 0);
  CHECK(r.log.size() == 4);
}

TEST_CASE("Messages take the next bytes of a circular buffer, shared or for each source") {
  const auto pages = [](const astra::BufferLayout& layout) {
    Recorder r({"mmu.page_size=4KiB"}, layout);
    r.backend.receive({0, 4, 20_KiB}, r.note("received"));
    r.backend.send({0, 4, 20_KiB}, r.note("sent"));
    r.backend.send({1, 4, 1_KiB}, {});
    r.backend.send({2, 4, 1_KiB}, {});
    const std::uint64_t walks = r.walks();
    CHECK(r.log.size() == 2);
    CHECK(r.backend.pod().stats().bytes == 22_KiB);
    return walks;
  };
  CHECK(pages({}) == 6);
  CHECK(pages({.size = 8_KiB}) == 2);
  CHECK(pages({.size = 8_KiB, .per_source = true}) == 4);
}

TEST_CASE("The back end refuses what it cannot do") {
  CHECK_REFUSED("pretranslate.lead: acts at a workload's launch", Recorder({"pretranslate.lead=1us"}));
  CHECK_REFUSED("a buffer of 1MiB is not whole pages of 2MiB", Recorder({}, {.size = 1_MiB}));
  Recorder r;
  CHECK_REFUSED("GPU 12 does not exist", r.backend.receive({12, 0, 1_B}, {}));
  CHECK_REFUSED("would go round its buffer", r.backend.send({0, 1, Bytes(~std::uint64_t{0})}, {}));
  CHECK(r.backend.unmatched() == 0);
}

TEST_CASE("A rank speaks ASTRA-sim's interface") {
  Recorder r({"scale_out.pod_gpus=8", "scale_across.site_gpus=8", "scale_across.oversubscription=4"});
  astra::Rank<AstraSim::AstraNetworkAPI> first(r.backend, 0);
  astra::Rank<AstraSim::AstraNetworkAPI> second(r.backend, 4);
  AstraSim::AstraNetworkAPI& sender = first;
  const AstraSim::Handler call = [](void* action) { (*static_cast<std::function<void()>*>(action))(); };
  std::function<void()> sent = r.note("sent");
  std::function<void()> received = r.note("received");
  std::function<void()> send = [&] { sender.sim_send(nullptr, 256, 0, 4, 7, nullptr, call, &sent); };
  second.sim_recv(nullptr, 256, 0, 0, 7, nullptr, call, &received);
  sender.sim_schedule({AstraSim::NS, 100}, call, &send);
  r.backend.run();
  CHECK(r.log == Log{"received 2679", "sent 3819"});
  CHECK((sender.sim_get_time().time_res == AstraSim::NS && sender.sim_get_time().time_val == 3819));
  CHECK(sender.get_BW_at_dimension(0) == Approx(1.6e12 / (1U << 30U)));
  CHECK(sender.get_BW_at_dimension(1) == Approx(50e9 / (1U << 30U)));
  CHECK(sender.get_BW_at_dimension(2) == Approx(12.5e9 / (1U << 30U)));
  CHECK_REFUSED("in nanoseconds", sender.sim_schedule({AstraSim::US, 1}, call, &send));
  CHECK_REFUSED("in nanoseconds", sender.sim_schedule({AstraSim::NS, -1}, call, &send));
}

}  // namespace
