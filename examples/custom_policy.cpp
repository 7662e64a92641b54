// A replacement policy of your own: evict the most recently used entry.
#include <ratsim/analytic/compare_policies.hpp>
#include <ratsim/sim/replay.hpp>
#include <ratsim/table/contract.hpp>
#include <vector>

using namespace ratsim;

struct Mru {
  static constexpr std::string_view name = "mru";
  explicit Mru(Geometry geometry) : newest(geometry.sets) {}
  void on_fill(const Slot& slot) { newest[slot.set()] = slot.way(); }
  void on_hit(const Slot& slot) { newest[slot.set()] = slot.way(); }
  void on_invalidate(const Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) const { return newest[set]; }
  std::vector<std::uint32_t> newest;
};

struct MruInL1 : DefaultPolicy {
  using L1Replacement = Mru;
};

int main() {
  for (const std::string& breach : check_contract<Mru>()) {
    fmt::print("breach: {}\n", breach);
  }

  AccessLog log;
  std::vector<Request> loop(66);  // twice round 33 pages, one more than the L1 holds
  for (std::uint64_t id = 0; id < loop.size(); ++id) {
    loop[id] = {.id = id, .npa = 0x0_npa + id % 33 * 2_MiB, .arrival = id * 2000_cycles};
    log.add(loop[id]);
  }
  const PolicyComparison comparison = compare_policies<Mru>(log, {.entries = {32}});
  for (const PolicyResult& result : comparison.results) {
    fmt::print("{} misses {} times\n", result.policy, result.misses());
  }
  fmt::print("L1 hits: lru {}, mru {}\n", replay(loop).stats.outcomes[Outcome::l1_hit],
             replay<MruInL1>(loop).stats.outcomes[Outcome::l1_hit]);
}
