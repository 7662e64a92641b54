
#include "fuzz/targets.hpp"
#include "support/catch.hpp"
#include "support/graphs.hpp"
#include "support/scratch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

std::string seed(const std::string& name) { return support::contents(RATSIM_TESTS "/fuzz/seeds/" + name); }

std::string with(std::string text, const std::string& old, const std::string& changed) {
  REQUIRE(text.find(old) != std::string::npos);
  for (std::size_t at = 0; (at = text.find(old, at)) != std::string::npos; at += changed.size()) {
    text.replace(at, old.size(), changed);
  }
  return text;
}

TEST_CASE("A profile keeps its kernels' times and gaps, and simulates its calls") {
  const std::string first = seed("profile/pair.json");
  const std::string second = with(first, R"("rank": 0)", R"("rank": 1)");
  const Workload gather = collective({.kind = CollectiveKind::all_gather, .gpus = 2, .size = 2_KiB});
  for (const std::string& files : {first, fmt::format("{}\n=====\n{}", second, first)}) {
    const RunResult result = support::simulate(fuzz::profiles_in(files).workload);
    CHECK(result.stats.bytes == 2_KiB);
    CHECK(result.time == 20_us + 5_us + support::simulate(gather).time + 30_us);
  }
  CHECK_REFUSED("is a second file of rank 0", fuzz::profiles_in(first + "\n=====\n" + first));
  CHECK_REFUSED("there is no file for 1",
                fuzz::profiles_in(first + "\n=====\n" + with(first, R"("rank": 0)", R"("rank": 2)")));
  CHECK_REFUSED("traceEvents[1]: dtype: 'Odd'", fuzz::profiles_in(with(first, "BFloat16", "Odd")));
  CHECK_REFUSED("has no collective", fuzz::profiles_in(with(first, "Collective name", "name")));
  CHECK_REFUSED("fuzzed: parse error", fuzz::profiles_in(first.substr(0, 400)));
}

TEST_CASE("NCCL's log gives the real addresses of its buffers") {
  std::vector<std::string> landed;
  for (const Transfer& moved :
       support::remote_transfers(fuzz::nccl_logs_in(seed("nccl_log/pair.log")).workload)) {
    landed.push_back(fmt::format("{}>{} {:#x} {}", moved.source, moved.destination, moved.npa.value(),
                                 moved.bytes.count()));
  }
  std::ranges::sort(landed);
  CHECK(landed == std::vector<std::string>{"0>1 0x7f0200000000 1024", "0>1 0x7f0400000000 256",
                                           "1>0 0x7f0100000400 1024", "1>0 0x7f0300000000 256"});
}

TEST_CASE("NCCL's log may have a launcher's prefixes and other output in it") {
  const std::string clean = seed("nccl_log/pair.log");
  const auto transfers = [](const std::string& text) {
    return support::remote_transfers(fuzz::nccl_logs_in(text).workload);
  };
  for (const std::string& text :
       {with(clean, "box:", "[rank0]: [1,0]<stdout>:box:"), with(clean, "\n", "\r\nloss 0.25\r\n"),
        "\xef\xbb\xbf" + clean, "\x1b[32m" + clean, "loading" + clean,
        with(clean, "COMPLETE", "COMPLETE step 1")}) {
    CHECK(transfers(text) == transfers(clean));
  }
  const std::size_t call = clean.find("box:10:10");
  CHECK(transfers(clean + clean.substr(call, clean.find("box:11:11") - call)) == transfers(clean));
  CHECK_REFUSED("fuzzed:3: count", transfers(with(clean, "count 512", "count")));
  CHECK_REFUSED("missing ranks", transfers(with(clean, "nranks 2", "nranks 4")));
  CHECK_REFUSED("with no calls", transfers(clean.substr(0, clean.find("AllGather"))));
}

}  // namespace
