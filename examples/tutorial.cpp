// The program that docs/tutorial.md builds: a replacement policy of your own, in a whole pod.
#include <ratsim/experiment.hpp>
#include <ratsim/sim/run.hpp>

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
  Workload loop(8);  // twice round 33 pages, one more than an L1 TLB holds
  for (std::uint64_t store = 0; store < 66; ++store) {
    loop.add({.source = 0,
              .destination = 4,
              .npa = 0x0_npa + store % 33 * 2_MiB,
              .bytes = 256_B,
              .earliest = store * 2_us});
  }
  const Config config;
  fmt::print("lru: {} hits\n", run(loop, config).stats.mmu.outcomes[Outcome::l1_hit]);
  fmt::print("mru: {} hits\n", run<MruInL1>(loop, config).stats.mmu.outcomes[Outcome::l1_hit]);
}
