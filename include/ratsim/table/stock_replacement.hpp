#pragma once

#include <cstdint>
#include <string_view>

#include "ratsim/table/detail/way_order.hpp"
#include "ratsim/table/replacement.hpp"

namespace ratsim {

/// Evicts the entry whose last hit or fill is oldest.
class Lru {
 public:
  static constexpr std::string_view name = "lru";

  explicit Lru(Geometry geometry) : order_(geometry) {}
  void on_fill(const Slot& slot) { order_.make_newest(slot); }
  void on_hit(const Slot& slot) { order_.make_newest(slot); }
  void on_invalidate(const Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) const { return order_.oldest(set); }

 private:
  detail::WayOrder order_;
};

/// Evicts the entry that was filled first.
class Fifo {
 public:
  static constexpr std::string_view name = "fifo";

  explicit Fifo(Geometry geometry) : order_(geometry) {}
  void on_fill(const Slot& slot) { order_.make_newest(slot); }
  void on_hit(const Slot& /*slot*/) {}
  void on_invalidate(const Slot& /*slot*/) {}
  [[nodiscard]] std::uint32_t victim(std::uint32_t set) const { return order_.oldest(set); }

 private:
  detail::WayOrder order_;
};

}  // namespace ratsim
