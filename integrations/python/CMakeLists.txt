# The compiled half of the Python package. pyproject.toml, at the top, builds it.
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 CONFIG REQUIRED)

# Link-time optimisation would add minutes, and the engine is compiled already.
pybind11_add_module(ratsim_python NO_EXTRAS src/module.cpp src/experiments.cpp src/traces.cpp src/python_policy.cpp)
set_target_properties(ratsim_python PROPERTIES OUTPUT_NAME _core)
target_link_libraries(ratsim_python PRIVATE ratsim::compiled ratsim::workloads ratsim::traces)
target_compile_options(ratsim_python PRIVATE ${ratsim_warning_options})
set_source_files_properties(src/module.cpp src/experiments.cpp src/python_policy.cpp PROPERTIES COMPILE_OPTIONS -O1)
install(TARGETS ratsim_python DESTINATION ratsim COMPONENT python)
