// What the files of the compiled module share. The package's Python files give it its public form.
#pragma once

#include <pybind11/numpy.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/io/json.hpp"

namespace ratsim::python {

namespace py = pybind11;

/// A result in each of its forms. Those that it lacks are empty.
struct Reply {
  Json json{};
  std::string text{};
  /// An object of columns, or a list of rows.
  std::function<Json()> table{};
  std::function<std::string()> html{};
  std::optional<py::array> records{};
};

/// Lets Ctrl-C through while a call runs without the interpreter's lock. Call it often, from the caller's
/// thread.
class Interrupts {
 public:
  void check() {
    // Taking the lock can mean waiting for another thread.
    if (const auto now = std::chrono::steady_clock::now(); now >= due_) {
      due_ = now + std::chrono::milliseconds(50);
      const py::gil_scoped_acquire lock;
      if (PyErr_CheckSignals() != 0) {
        throw py::error_already_set();
      }
    }
  }

 private:
  std::chrono::steady_clock::time_point due_;
};

[[nodiscard]] inline Json with_notes(Json json, const std::vector<std::string>& notes) {
  json["notes"] = notes;
  return json;
}

void bind_experiments(py::module_& module);
void bind_traces(py::module_& module);

}  // namespace ratsim::python
