# ratsim::compiled builds the library's `-inl.hpp` files once, in place of every program that includes them.

# Adds one translation unit to `target`, of the `-inl.hpp` files that match HEADERS and are in no unit yet. A release
# build optimises it at LEVEL, which is low for code that takes far longer to compile than to run. The sanitized tests
# optimise only a HOT unit, in which they spend most of their time.
function(ratsim_add_unit target name)
  cmake_parse_arguments(PARSE_ARGV 2 unit "HOT" "LEVEL" "HEADERS")
  list(TRANSFORM unit_HEADERS REPLACE ".+" "${PROJECT_SOURCE_DIR}/include/ratsim/\\0-inl.hpp")
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/include ${unit_HEADERS})
  list(REMOVE_ITEM headers "" ${ratsim_compiled_headers})
  set(ratsim_compiled_headers ${ratsim_compiled_headers} ${headers} PARENT_SCOPE)
  list(TRANSFORM headers REPLACE ".+" "#include \"\\0\"")
  list(JOIN headers "\n" text)
  set(source ${PROJECT_BINARY_DIR}/units/${name}.cpp)
  file(CONFIGURE OUTPUT ${source} CONTENT "${text}\n")
  target_sources(${target} PRIVATE ${source})
  if(unit_LEVEL)
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:${unit_LEVEL}>)
  endif()
  if(unit_HOT AND ratsim_sanitized)
    set_source_files_properties(${source} PROPERTIES COMPILE_OPTIONS -O1 SKIP_PRECOMPILE_HEADERS ON)
  endif()
endfunction()

function(ratsim_add_compiled name)
  add_library(ratsim_${name} STATIC)
  add_library(ratsim::${name} ALIAS ratsim_${name})
  set_target_properties(ratsim_${name} PROPERTIES EXPORT_NAME ${name} POSITION_INDEPENDENT_CODE ON)
  target_link_libraries(ratsim_${name} PUBLIC ${ARGN})
  target_compile_options(ratsim_${name} PRIVATE ${ratsim_warning_options} -fno-semantic-interposition)
endfunction()

set(ratsim_compiled_headers "")

ratsim_add_compiled(compiled ratsim::ratsim)
target_compile_definitions(ratsim_compiled PUBLIC RATSIM_COMPILED)
target_precompile_headers(ratsim_compiled PRIVATE <filesystem> <fstream> <map> <random> <ranges> <set> <sstream> <thread>
                          <fmt/format.h> <nlohmann/json.hpp> <ratsim/core/settings.hpp> <ratsim/sim/simulate.hpp>)
ratsim_add_unit(ratsim_compiled pod HOT HEADERS sim/pod_engine sim/simulate sim/replayer)
ratsim_add_unit(ratsim_compiled mmu HOT HEADERS mmu/any_link_mmu* mmu/model)
# It starts beside the precompiled header, rather than wait for it.
set_source_files_properties(${PROJECT_BINARY_DIR}/units/mmu.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON)
ratsim_add_unit(ratsim_compiled hosts LEVEL -O2 HEADERS adapter/*)
ratsim_add_unit(ratsim_compiled workloads LEVEL -O1 HEADERS workload/* analytic/*)
ratsim_add_unit(ratsim_compiled readers LEVEL -O1 HEADERS io/*_reader io/transfer_table io/traffic_matrix)
ratsim_add_unit(ratsim_compiled io LEVEL -Og HEADERS core/* mmu/* sim/* io/* report/* study/*)
# That unit takes longest, so it must not be the last to start.
get_target_property(ratsim_units ratsim_compiled SOURCES)
list(POP_BACK ratsim_units ratsim_longest_unit)
set_property(TARGET ratsim_compiled PROPERTY SOURCES ${ratsim_longest_unit} ${ratsim_units})

if(RATSIM_WITH_COMPILED OR RATSIM_BUILD_CLI)
  list(APPEND ratsim_components compiled)
else()
  # A project that links to it still builds it.
  set_target_properties(ratsim_compiled PROPERTIES EXCLUDE_FROM_ALL ON)
endif()

if(RATSIM_BUILD_CLI)
  ratsim_require(CLI11)
  ratsim_add_compiled(cli ratsim::compiled ratsim::workloads ratsim::traces ratsim::astra_yaml)
  target_link_libraries(ratsim_cli PRIVATE $<BUILD_INTERFACE:CLI11::CLI11>)
  target_precompile_headers(ratsim_cli REUSE_FROM ratsim_compiled)
  ratsim_add_unit(ratsim_cli trace_commands LEVEL -O2
                  HEADERS cli/run_command cli/replay_command cli/policies_command cli/convert_command)
  ratsim_add_unit(ratsim_cli optional_readers LEVEL -O1 HEADERS cli/optional_readers)
  ratsim_add_unit(ratsim_cli commands LEVEL -Og HEADERS cli/*)
  list(APPEND ratsim_components cli)
endif()
