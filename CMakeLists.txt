cmake_minimum_required(VERSION 3.22)

file(STRINGS include/ratsim/version.hpp ratsim_version_line REGEX "version = ")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" ratsim_version "${ratsim_version_line}")
project(ratsim VERSION ${ratsim_version} LANGUAGES CXX
        DESCRIPTION "Reverse address translation in UALink and NVLink pods")

# Inside another project, ratsim is only its headers.
option(RATSIM_BUILD_CLI "Build the ratsim program" ${PROJECT_IS_TOP_LEVEL})
option(RATSIM_BUILD_EXAMPLES "Build the examples" OFF)
option(RATSIM_BUILD_TESTS "Build the tests" OFF)
option(RATSIM_BUILD_FUZZER "Build the fuzzer, which needs Clang" OFF)
option(RATSIM_BUILD_BENCHMARKS "Build the benchmarks, which need SystemC" OFF)
option(RATSIM_WITH_COMPILED "Build and install ratsim::compiled, even without the program" OFF)
option(RATSIM_WITH_MSCCL "Provide ratsim::msccl, which needs pugixml" ${PROJECT_IS_TOP_LEVEL})
option(RATSIM_WITH_GZIP "Provide ratsim::gzip, which needs zlib" ${PROJECT_IS_TOP_LEVEL})
option(RATSIM_WITH_CHAKRA "Provide ratsim::chakra, which needs protozero and zlib" ${PROJECT_IS_TOP_LEVEL})
option(RATSIM_WITH_ASTRA_YAML "Provide ratsim::astra_yaml, which needs yaml-cpp" ${PROJECT_IS_TOP_LEVEL})
option(RATSIM_WITH_SYSTEMC "Provide ratsim::systemc, which needs SystemC" OFF)
option(RATSIM_INSTALL "Add the install rules" ${PROJECT_IS_TOP_LEVEL})
option(RATSIM_WARNINGS_AS_ERRORS "Fail on a warning in ratsim's own programs" OFF)

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_CXX_EXTENSIONS OFF)
  set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The build type" FORCE)
  endif()
endif()

include(GNUInstallDirs)
include(cmake/dependencies.cmake)

find_package(Threads REQUIRED)
ratsim_require_boost()
ratsim_require(fmt)
ratsim_require(nlohmann_json)

add_library(ratsim INTERFACE)
add_library(ratsim::ratsim ALIAS ratsim)
target_compile_features(ratsim INTERFACE cxx_std_20)
target_include_directories(ratsim INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                            $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(ratsim INTERFACE Boost::headers fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)

if(RATSIM_BUILD_TESTS)
  set(RATSIM_BUILD_CLI ON)
  if(CMAKE_CXX_FLAGS MATCHES "-fsanitize")
    set(ratsim_sanitized ON)
  else()
    set(RATSIM_BUILD_EXAMPLES ON)
  endif()
  enable_testing()
endif()

set(ratsim_warning_options -Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wshadow
                           $<$<BOOL:${RATSIM_WARNINGS_AS_ERRORS}>:-Werror>)

include(cmake/components.cmake)
include(cmake/compiled.cmake)

if(RATSIM_INSTALL)
  include(cmake/install.cmake)
endif()

if(RATSIM_BUILD_CLI OR RATSIM_BUILD_EXAMPLES OR RATSIM_BUILD_BENCHMARKS)
  add_library(ratsim_warnings INTERFACE)
  target_compile_options(ratsim_warnings INTERFACE ${ratsim_warning_options})
  add_subdirectory(examples)
endif()
if(RATSIM_BUILD_BENCHMARKS)
  add_subdirectory(benchmarks)
endif()
if(RATSIM_BUILD_TESTS)
  add_subdirectory(tests)
endif()
if(RATSIM_BUILD_FUZZER)
  add_subdirectory(tests/fuzz)
endif()
