#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include "ratsim/io/detail/trace/binary_trace_format.hpp"
#include "ratsim/io/detail/trace/record_rows.hpp"

namespace ratsim::detail {

/// Where a ChampSim record keeps its addresses. The four loads follow the stores.
struct ChampSimLayout {
  Bytes size;
  std::size_t first_store;
  std::size_t stores;
};

inline constexpr ChampSimLayout usual_champsim{64_B, 16, 2};
inline constexpr ChampSimLayout cloudsuite_champsim{96_B, 24, 4};

template <const ChampSimLayout& layout>
class ChampSimRows final : public RecordRows {
 public:
  explicit ChampSimRows(const ImportedFile& file) : RecordRows(file, layout.size) {}

  [[nodiscard]] static bool recognises(const TraceStart& start) { return is_named(start, "champsim"); }

 private:
  void read_record(std::string_view record) override {
    // The instruction pointer and the two branch flags are all that can show a wrong layout.
    const std::string_view flags = record.substr(8, 2);
    if (from_little_endian<std::uint64_t>(record) == 0 ||
        flags.find_first_not_of(std::string_view("\0\1", 2)) != std::string_view::npos) {
      refuse(
          "is not a ChampSim instruction; CloudSuite's traces have the format champsim-cloudsuite, and the "
          "others champsim");
    }
    add_slots(record.substr(layout.first_store + 8 * layout.stores, 32), Op::load);
    add_slots(record.substr(layout.first_store, 8 * layout.stores), Op::store);
  }

  void add_slots(std::string_view slots, Op op) {
    for (; !slots.empty(); slots.remove_prefix(8)) {
      if (const Npa npa(from_little_endian<std::uint64_t>(slots)); npa != Npa()) {
        add_request(npa, op);
      }
    }
  }
};

inline constexpr TraceImporter champsim_importer{"champsim", ChampSimRows<usual_champsim>::recognises,
                                                 open_rows<ChampSimRows<usual_champsim>>};
inline constexpr TraceImporter cloudsuite_importer{"champsim-cloudsuite",
                                                   [](const TraceStart& /*start*/) { return false; },
                                                   open_rows<ChampSimRows<cloudsuite_champsim>>};

}  // namespace ratsim::detail
