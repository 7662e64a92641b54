// Replacement policies that are Python classes.
#pragma once

#include <array>
#include <cstdint>
#include <mutex>

#include "bindings.hpp"
#include "ratsim/analytic/compare_policies.hpp"
#include "ratsim/mmu/model.hpp"

namespace ratsim::python {

/// Makes these classes the policies of the MMUs that are built while it lives. A model is a plain function,
/// and cannot hold them, so calls that have any take turns. Make and destroy it under the interpreter's lock.
class PolicyClasses {
 public:
  /// Either may be `None`.
  PolicyClasses(const py::object& l1, const py::object& l2);
  PolicyClasses(const PolicyClasses&) = delete;
  PolicyClasses& operator=(const PolicyClasses&) = delete;
  ~PolicyClasses();

  [[nodiscard]] bool any() const { return turn_.owns_lock(); }
  [[nodiscard]] const MmuModel& model() const { return model_; }
  /// Threads would only queue for the interpreter's lock.
  [[nodiscard]] std::uint32_t threads(std::uint32_t wanted) const { return any() ? 1 : wanted; }

  /// The stock policies, and the L1's class as `python`. Call it without the interpreter's lock.
  [[nodiscard]] PolicyComparison compare(const AccessLog& log, const CompareOptions& options) const;

 private:
  std::unique_lock<std::recursive_mutex> turn_;
  std::array<py::handle, 2> outer_;
  MmuModel model_ = stock_mmu();
};

}  // namespace ratsim::python
