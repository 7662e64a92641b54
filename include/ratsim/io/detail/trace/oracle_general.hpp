#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

#include "ratsim/io/detail/trace/binary_trace_format.hpp"
#include "ratsim/io/detail/trace/record_rows.hpp"

namespace ratsim::detail {

/// libCacheSim's `oracleGeneral`. An object's id is often a hash, so each is given the next free page.
class OracleGeneralRows final : public RecordRows {
 public:
  explicit OracleGeneralRows(const ImportedFile& file) : RecordRows(file, 24_B), page_size_(file.page_size) {}

  /// `oracleGeneralOpNS` has longer records.
  [[nodiscard]] static bool recognises(const TraceStart& start) {
    return is_named(start, "oraclegeneral") && !is_named(start, "oraclegeneralopns");
  }

 private:
  void read_record(std::string_view record) override {
    // libCacheSim itself passes over an object of no size.
    if (from_little_endian<std::uint32_t>(record.substr(12)) > 0) {
      const Npa next_free = Npa() + page_size_ * pages_.size();
      add_request(
          pages_.try_emplace(from_little_endian<std::uint64_t>(record.substr(4)), next_free).first->second,
          Op::load);
    }
  }

  Bytes page_size_;
  std::unordered_map<std::uint64_t, Npa> pages_;
};

inline constexpr TraceImporter oracle_general_importer{"oracle-general", OracleGeneralRows::recognises,
                                                       open_rows<OracleGeneralRows>};

}  // namespace ratsim::detail
