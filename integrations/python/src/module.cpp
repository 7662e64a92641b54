// The module ratsim._core: its errors, its settings, and the classes that users hold.
#include <cmath>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "python_policy.hpp"
#include "question.hpp"
#include "ratsim/io/config_json.hpp"
#include "ratsim/io/result_json.hpp"
#include "ratsim/io/settings_sources.hpp"
#include "ratsim/io/summary.hpp"
#include "ratsim/mmu/any_link_mmu.hpp"
#include "ratsim/sim/simulate.hpp"
#include "ratsim/version.hpp"
#include "records.hpp"

namespace ratsim::python {
namespace {

py::object to_python(const Json& json) {
  if (json.is_object()) {
    py::dict members;
    for (const auto& member : json.items()) {
      members[py::str(member.key())] = to_python(member.value());
    }
    return members;
  }
  if (json.is_array()) {
    py::list items;
    for (const Json& item : json) {
      items.append(to_python(item));
    }
    return items;
  }
  if (json.is_number_float()) {
    return py::float_(json.get<double>());
  }
  if (json.is_number()) {
    return json.is_number_unsigned() ? py::int_(json.get<std::uint64_t>())
                                     : py::int_(json.get<std::int64_t>());
  }
  if (json.is_boolean()) {
    return py::bool_(json.get<bool>());
  }
  return json.is_null() ? py::object(py::none()) : py::str(detail::valid_utf8(json.get<std::string>()));
}

void bind_arguments(py::module_& module) {
  py::class_<Config>(module, "Config")
      .def(py::init([](const std::optional<std::string>& preset, const std::optional<std::string>& file,
                       const std::string& json) {
        return apply_json(Json::parse(json), apply_sources({.preset = preset, .file = file}));
      }))
      .def("to_dict", [](const Config& config) { return to_python(to_json(config)); });
  py::class_<Question>(module, "Question")
      .def(py::init([](const Config& config, const std::map<std::string, std::string>& keys,
                       const Workload* graph, const py::object& l1_policy, const py::object& l2_policy,
                       std::optional<std::uint32_t> threads) {
        // A copy, as another thread may add to the graph while it runs.
        return Question{config,    keys,      graph != nullptr ? std::make_shared<Workload>(*graph) : nullptr,
                        l1_policy, l2_policy, threads};
      }));
  py::class_<Reply>(module, "Reply")
      .def("fields", [](const Reply& reply) { return to_python(reply.json); })
      .def("text", [](const Reply& reply) { return detail::valid_utf8(reply.text); })
      .def("table", [](const Reply& reply) { return to_python(reply.table ? reply.table() : Json()); })
      .def("html", [](const Reply& reply) { return reply.html ? std::optional(reply.html()) : std::nullopt; })
      .def_readonly("records", &Reply::records);
}

Picoseconds from_nanoseconds(const char* name, double time) {
  if (std::isnan(time) || time < 0 || time > to_nanoseconds(Picoseconds(max_ticks))) {
    throw InputError(fmt::format("{}: {} is not a time from 0 to 13 days", name, time));
  }
  return Picoseconds(std::llround(time * 1000));
}

void bind_workload(py::module_& module) {
  using Steps = std::vector<StepId>;
  py::class_<Workload>(module, "Workload",
                       "A graph of transfers and delays. A step can wait only for earlier ones.")
      .def(py::init<GpuId>(), py::arg("gpus"))
      .def(
          "add",
          [](Workload& graph, GpuId src, GpuId dst, std::uint64_t npa, const py::object& size,
             const std::string& op, TenantId tenant, double time_ns, const Steps& after) {
            return graph.add({src, dst, Npa(npa), parse_byte_count(std::string(py::str(size))), parse_op(op),
                              tenant, from_nanoseconds("time_ns", time_ns)},
                             {after.begin(), after.end()});
          },
          py::arg("src"), py::arg("dst"), py::arg("npa"), py::arg("bytes"), py::kw_only(),
          py::arg("op") = "store", py::arg("tenant") = 0, py::arg("time_ns") = 0, py::arg("after") = Steps(),
          "Adds a transfer, and returns its step.")
      .def(
          "add_delay",
          [](Workload& graph, GpuId gpu, double duration_ns, const Steps& after) {
            return graph.add_delay({gpu, from_nanoseconds("duration_ns", duration_ns)},
                                   {after.begin(), after.end()});
          },
          py::arg("gpu"), py::arg("duration_ns"), py::kw_only(), py::arg("after") = Steps(),
          "Adds time that passes on one GPU, and returns its step.")
      .def_property_readonly("gpus", &Workload::gpus)
      .def("__len__", &Workload::size);
}

struct Mmu {
  Config config;
  AnyLinkMMU engine;
};

py::array records_of(std::span<const Completion> completions) {
  std::vector<Record> records;
  records.reserve(completions.size());
  for (const Completion& done : completions) {
    records.push_back(record_of(done, 0));
  }
  return array_of(std::move(records));
}

// These calls keep the interpreter's lock, which is all that keeps two threads out of one MMU.
void bind_link_mmu(py::module_& module) {
  py::class_<Mmu>(module, "Mmu")
      .def(py::init([](const Question& question, std::optional<std::uint32_t> input_queue) {
        const PolicyClasses policies(question.l1_policy, question.l2_policy);
        return Mmu{policies.model().config_in_force(question.config),
                   {policies.model(), question.config, {.input_queue = input_queue}}};
      }))
      .def("copy", [](const Mmu& mmu) { return mmu; })
      .def("map",
           [](Mmu& mmu, std::uint64_t npa, std::uint64_t spa, const std::string& size, TenantId tenant) {
             mmu.engine.map({Npa(npa), Spa(spa), parse_byte_count(size), tenant});
           })
      .def("unmap",
           [](Mmu& mmu, std::uint64_t npa, const std::string& size, TenantId tenant) {
             return mmu.engine.unmap(Npa(npa), parse_byte_count(size), tenant);
           })
      .def("shoot_down", [](Mmu& mmu) { return mmu.engine.shoot_down(); })
      .def("shootdowns_completed", [](const Mmu& mmu) { return mmu.engine.shootdowns_completed(); })
      .def("submit",
           [](Mmu& mmu, std::uint64_t id, std::uint64_t npa, std::int64_t cycle, StationId station, GpuId src,
              TenantId tenant, const std::string& op) {
             return mmu.engine.submit({id, Npa(npa), Cycles(cycle), station, src, tenant, parse_op(op)});
           })
      .def("advance",
           [](Mmu& mmu, std::int64_t cycle) { return records_of(mmu.engine.advance(Cycles(cycle))); })
      .def("drain", [](Mmu& mmu) { return records_of(mmu.engine.drain()); })
      .def("now", [](const Mmu& mmu) { return mmu.engine.now().count(); })
      .def("next_event",
           [](const Mmu& mmu) {
             const std::optional<Cycles> next = mmu.engine.next_event();
             return next ? std::optional(next->count()) : std::nullopt;
           })
      .def("stats", [](const Mmu& mmu) {
        const ReplayResult result{mmu.config, 1, mmu.engine.now(), mmu.engine.stats()};
        return Reply{with_notes(to_json(result), {}), summary(result.stats, mmu.config)};
      });
}

}  // namespace

// NOLINTNEXTLINE: the macro's own names
PYBIND11_MODULE(_core, module) {
  PYBIND11_NUMPY_DTYPE(Record, id, npa, spa, arrival, done, latency, input_queue, l1, l2_queue, l2,
                       walker_queue, walk, drain, src, dst, station, tenant, op, outcome, waited_for,
                       faulted);
  const py::handle error = py::register_exception<Error>(module, "Error");
  py::register_exception<InputError>(module, "InputError",
                                     py::make_tuple(error, py::handle(PyExc_ValueError)));
  module.attr("version") = std::string(version);
  module.attr("ops") = std::vector<std::string>(detail::op_names.begin(), detail::op_names.end());
  py::list outcomes;
  for (const Outcome outcome : all_outcomes) {
    outcomes.append(to_string(outcome));
  }
  module.attr("outcomes") = outcomes;
  bind_workload(module);
  bind_arguments(module);
  bind_link_mmu(module);
  bind_traces(module);
  bind_experiments(module);
}

}  // namespace ratsim::python
