#include "python_policy.hpp"

#include <cstddef>
#include <string_view>
#include <utility>

#include "ratsim/mmu/link_mmu.hpp"

namespace ratsim::python {
namespace {

std::recursive_mutex turns;
/// For the L1 and the L2. Whoever has the turn keeps them alive.
std::array<py::handle, 2> classes;

/// The engine runs without the interpreter's lock, so whatever touches the object takes that.
template <std::size_t level>
class PythonReplacement {
 public:
  static constexpr std::string_view name = "python";

  explicit PythonReplacement(Geometry geometry) {
    const py::gil_scoped_acquire lock;
    policy_ = classes[level](geometry.sets, geometry.ways);
  }
  PythonReplacement(const PythonReplacement& other) {
    const py::gil_scoped_acquire lock;
    policy_ = py::module_::import("copy").attr("deepcopy")(other.policy_);
  }
  PythonReplacement(PythonReplacement&&) noexcept = default;
  PythonReplacement& operator=(PythonReplacement other) noexcept {
    std::swap(policy_, other.policy_);
    return *this;
  }
  ~PythonReplacement() {
    const py::gil_scoped_acquire lock;
    policy_ = py::object();
  }

  void on_fill(const Slot& slot) { tell("on_fill", slot); }
  void on_hit(const Slot& slot) { tell("on_hit", slot); }
  void on_invalidate(const Slot& slot) { tell("on_invalidate", slot); }

  [[nodiscard]] std::uint32_t victim(std::uint32_t set) {
    const py::gil_scoped_acquire lock;
    const py::object way = policy_.attr("victim")(set);
    try {
      return way.cast<std::uint32_t>();
    } catch (const py::cast_error&) {
      throw InputError(fmt::format("victim returned {}, which is not a way", std::string(py::repr(way))));
    }
  }

 private:
  void tell(const char* hook, const Slot& slot) {
    const py::gil_scoped_acquire lock;
    policy_.attr(hook)(slot.set(), slot.way(), slot.key().bits());
  }

  py::object policy_;
};

struct PythonL1 : DefaultPolicy {
  using L1Replacement = PythonReplacement<0>;
};
struct PythonL2 : DefaultPolicy {
  using L2Replacement = PythonReplacement<1>;
};
struct PythonL1AndL2 : PythonL1 {
  using L2Replacement = PythonReplacement<1>;
};

}  // namespace

PolicyClasses::PolicyClasses(const py::object& l1, const py::object& l2) {
  if (l1.is_none() && l2.is_none()) {
    return;
  }
  {
    // Whoever has the turn needs the interpreter to finish.
    const py::gil_scoped_release unlocked;
    turn_ = std::unique_lock(turns);
  }
  outer_ = std::exchange(classes, {l1, l2});
  if (l1.is_none()) {
    model_ = mmu_model<PythonL2>();
  } else {
    model_ = l2.is_none() ? mmu_model<PythonL1>() : mmu_model<PythonL1AndL2>();
  }
}

PolicyClasses::~PolicyClasses() {
  if (any()) {
    classes = outer_;
  }
}

PolicyComparison PolicyClasses::compare(const AccessLog& log, const CompareOptions& options) const {
  return any() ? compare_policies<PythonReplacement<0>>(log, options) : compare_policies(log, options);
}

}  // namespace ratsim::python
