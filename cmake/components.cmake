# The optional parts. Each is a target of its own, so that its dependency is needed only by those who ask for it.

set(ratsim_components "")

function(ratsim_add_component name)
  add_library(ratsim_${name} INTERFACE)
  add_library(ratsim::${name} ALIAS ratsim_${name})
  set_target_properties(ratsim_${name} PROPERTIES EXPORT_NAME ${name})
  target_link_libraries(ratsim_${name} INTERFACE ratsim::ratsim ${ARGN})
  set(ratsim_components ${ratsim_components} ${name} PARENT_SCOPE)
endfunction()

if(RATSIM_WITH_MSCCL OR RATSIM_BUILD_CLI)
  ratsim_require(pugixml)
  ratsim_add_component(msccl pugixml::pugixml)
endif()

if(RATSIM_WITH_GZIP OR RATSIM_WITH_CHAKRA OR RATSIM_WITH_TRACES OR RATSIM_BUILD_CLI OR RATSIM_BUILD_BENCHMARKS)
  ratsim_require_zlib()
  ratsim_add_component(gzip ZLIB::ZLIB)
endif()

if(RATSIM_WITH_CHAKRA OR RATSIM_WITH_TRACES OR RATSIM_BUILD_CLI)
  ratsim_require_protozero()
  ratsim_add_component(chakra ratsim::gzip)
  target_include_directories(ratsim_chakra SYSTEM INTERFACE $<BUILD_INTERFACE:${PROTOZERO_INCLUDE_DIR}>)
endif()

if(RATSIM_WITH_TRACES OR RATSIM_BUILD_CLI)
  ratsim_require_libarchive()
  ratsim_add_component(traces ratsim::chakra LibArchive::LibArchive)
endif()

if(TARGET ratsim::msccl AND TARGET ratsim::chakra)
  ratsim_add_component(workloads ratsim::msccl ratsim::chakra)
endif()

if(RATSIM_WITH_ASTRA_YAML OR RATSIM_BUILD_CLI)
  ratsim_require(yaml-cpp)
  # Before version 0.8 the target has no namespace.
  if(TARGET yaml-cpp::yaml-cpp)
    ratsim_add_component(astra_yaml yaml-cpp::yaml-cpp)
  else()
    ratsim_add_component(astra_yaml yaml-cpp)
  endif()
endif()

if(RATSIM_WITH_SYSTEMC OR RATSIM_BUILD_BENCHMARKS OR RATSIM_BUILD_TESTS OR RATSIM_BUILD_EXAMPLES)
  include(cmake/ratsim-systemc.cmake)
  if(NOT TARGET ratsim::systemc AND (RATSIM_WITH_SYSTEMC OR RATSIM_BUILD_BENCHMARKS))
    message(FATAL_ERROR "SystemC was not found. Install it, or set SYSTEMC_HOME.")
  endif()
endif()
