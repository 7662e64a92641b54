#pragma once

#include <boost/container/static_vector.hpp>

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <utility>

#include "ratsim/io/detail/trace/importer.hpp"

namespace ratsim::detail {

/// The rows of a trace that is read an instruction at a time, each of which may make several requests.
class InstructionRows : public ImportedRows {
 public:
  [[nodiscard]] TraceColumns columns() const override { return untimed_columns(); }

  [[nodiscard]] bool next(TraceRow& row) final {
    while (given_ == requests_.size()) {
      requests_.clear();
      given_ = 0;
      if (!read_instruction()) {
        return false;
      }
    }
    const auto [npa, op] = requests_[given_++];
    row[TraceField::npa] = npa.value();
    row[TraceField::op] = static_cast<std::uint64_t>(op);
    return true;
  }

 protected:
  static constexpr std::size_t lanes = 32;

  /// Adds its requests, if it has any. Returns false at the end.
  [[nodiscard]] virtual bool read_instruction() = 0;

  void add_request(Npa npa, Op op) { requests_.emplace_back(npa, op); }

  /// A GPU makes one request for all the lanes of a warp that touch one 128 B line.
  void add_lane(Npa npa, Op op) {
    const std::pair line(Npa(npa.value() / 128 * 128), op);
    if (std::ranges::find(requests_, line) == requests_.end()) {
      requests_.push_back(line);
    }
  }

 private:
  boost::container::static_vector<std::pair<Npa, Op>, lanes> requests_;
  std::size_t given_ = 0;
};

}  // namespace ratsim::detail
