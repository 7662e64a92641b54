// A replacement policy of your own: evict the most recently used entry.
#include <ratsim/sim/replay.hpp>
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
  std::vector<Request> loop;  // twice round 33 pages, one more than the L1 holds
  loop.reserve(66);
  for (std::uint64_t id = 0; id < 66; ++id) {
    loop.push_back({.id = id, .npa = 0x0_npa + id % 33 * 2_MiB, .arrival = id * 2000_cycles});
  }
  fmt::print("L1 hits: lru {}, mru {}\n", replay(loop).stats.outcomes[Outcome::l1_hit],
             replay<MruInL1>(loop).stats.outcomes[Outcome::l1_hit]);
}
