// `check_contract` passes the stock parts, and catches parts with one fault each.
#include "ratsim/mmu/contract.hpp"

#include <memory>
#include <string>

#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

enum class Fault : std::uint32_t {
  none,
  keeps_stale,
  one_tenant,
  counts_misses,
  shares_state,
  false_promise,
  loses
};

Fault fault_of(Setup& setup) { return static_cast<Fault>(setup.number("test.fault", 0, "")); }

struct FaultyTlb {
  FaultyTlb(const TableSpec& spec, Setup& setup) : stock(spec, setup), fault(fault_of(setup)) {}

  [[nodiscard]] Access seen(Access access) const {
    access.tenant = fault == Fault::one_tenant ? 0 : access.tenant;
    return access;
  }
  const Translation* lookup(const Access& access) {
    const Translation* found = stock.lookup(seen(access));
    count += fault == Fault::counts_misses && found == nullptr ? 1U : 0U;
    count += fault == Fault::false_promise && found != nullptr ? access.source : 0;
    *shared += fault == Fault::shares_state && found != nullptr ? 1U : 0U;
    return found;
  }
  const Translation* peek(const Access& access) { return stock.peek(seen(access)); }
  std::optional<TlbEntry> fill(const Access& access, const Translation& entry) {
    return stock.fill(seen(access), entry);
  }
  void invalidate(const Scope& scope) {
    stock.invalidate(fault == Fault::keeps_stale ? Scope{.tenant = 9} : scope);
  }
  [[nodiscard]] TlbTraits traits() const { return {.by_page = fault == Fault::false_promise}; }
  void report(Counters& counters) const { counters.add("test.count", count + *shared); }

  StockTlb<> stock;
  Fault fault;
  std::uint64_t count = 0;
  std::shared_ptr<std::uint64_t> shared = std::make_shared<std::uint64_t>();
};

struct FaultyLevel {
  explicit FaultyLevel(Setup& setup) : fault(fault_of(setup)) {}
  void request(const Miss& miss, LevelPort& port) const {
    if (fault != Fault::loses) {
      port.pass(miss);
    }
  }
  static void invalidate(const Scope& /*scope*/) {}
  Fault fault;
};

struct NoRoom {
  explicit NoRoom(const MshrSpec& /*spec*/) {}
  static bool open(const Access& /*access*/) { return false; }
  static bool merge(const Access& /*access*/, std::uint32_t /*targets*/) { return false; }
  static void release(const Access& /*opener*/, std::uint32_t /*targets*/) {}
};

struct OneFrame {
  explicit OneFrame(Bytes /*page*/) {}
  static Spa allocate(PageKey /*page*/) { return {}; }
  static bool reserve(Spa /*start*/, Bytes /*bytes*/) { return true; }
};

struct PastTheLeaf {
  static std::uint32_t probe(const Access& /*access*/, std::uint32_t leaf) { return leaf + 1; }
  static void fill(const Access& /*access*/, std::uint32_t /*level*/) {}
  static void invalidate(const Scope& /*scope*/) {}
};

template <class Part>
std::string breach_of(Fault fault = Fault::none) {
  const Config config{.parts = {{"test.fault", static_cast<std::uint32_t>(fault), ""}}};
  const std::vector<std::string> breaches = check_contract<Part>(config);
  return breaches.empty() ? "" : breaches.back();
}

TEST_CASE("The stock parts keep their contracts") {
  const auto setting =
      GENERATE(as<std::string>(), "mmu.ordering=station", "l3.entries=8", "l1.shared_by=2", "mmu.coalesce=4",
               "range.entries=2", "prefetch.policy=leader_follower", "walker.table=hashed");
  INFO(setting);
  CHECK(check_contract<DefaultPolicy>(support::settings(
            {setting, "forward.walkers=1", "forward.threshold=0", "speculation.entries=2"})) ==
        std::vector<std::string>());
}

TEST_CASE("Each breach of a contract is found and named") {
  CHECK(breach_of<FaultyTlb>().empty());
  CHECK_THAT(breach_of<FaultyTlb>(Fault::keeps_stale), contains("stale SPA"));
  CHECK_THAT(breach_of<FaultyTlb>(Fault::one_tenant),
             contains("tenants apart") || contains("wrong or stale"));
  CHECK_THAT(breach_of<FaultyTlb>(Fault::counts_misses),
             contains("a lookup that misses must change nothing"));
  CHECK_THAT(breach_of<FaultyTlb>(Fault::false_promise), contains("`traits`"));
  CHECK_THAT(breach_of<FaultyTlb>(Fault::shares_state), contains("must share no state"));
  CHECK(breach_of<FaultyLevel>().empty());
  CHECK_THAT(breach_of<FaultyLevel>(Fault::loses), contains("never answered"));
  CHECK_THAT(breach_of<NoRoom>(), contains("refused a miss while no register was open"));
  CHECK_THAT(breach_of<OneFrame>(), contains("frame of its own"));
  CHECK_THAT(breach_of<PastTheLeaf>(), contains("below its leaf"));
}

struct Misspelt : DefaultPolicy {
  using ExtraLevel = FaultyLevel;
};
static_assert(!MmuPolicy<Misspelt>);

struct Unknown : DefaultPolicy {
  using ThirdLevel = FaultyLevel;
};

TEST_CASE("A policy whose lines name no part is reported") {
  CHECK_THAT(breach_of<Unknown>(), contains("misspelt"));
}

struct MistypedHook : FaultyLevel {
  using FaultyLevel::FaultyLevel;
  void fill(const Fill& /*fill*/) {}
};
static_assert(Level<FaultyLevel> && !Level<MistypedHook>,
              "an optional hook of the wrong type is not passed over");

}  // namespace
