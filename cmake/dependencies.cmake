# ratsim_require(NAME) uses the target that the parent project has, else the installed package, else a pinned release.
# Without a network, FETCHCONTENT_SOURCE_DIR_<NAME> points to a copy of that release.

include(FetchContent)
if(POLICY CMP0135)
  cmake_policy(SET CMP0135 NEW)
endif()

# The target, the least version, the repository and the pinned tag.
set(ratsim_dependency_fmt fmt::fmt 8.1 fmtlib/fmt 9.1.0)
set(ratsim_dependency_nlohmann_json nlohmann_json::nlohmann_json 3.10 nlohmann/json v3.11.2)
set(ratsim_dependency_pugixml pugixml::pugixml 1.11 zeux/pugixml v1.13)
set(ratsim_dependency_yaml-cpp yaml-cpp::yaml-cpp 0.7 jbeder/yaml-cpp 0.8.0)
set(ratsim_dependency_CLI11 CLI11::CLI11 2.1 CLIUtils/CLI11 v2.1.2)
set(ratsim_dependency_Catch2 Catch2::Catch2 2.13 catchorg/Catch2 v2.13.10)

# The arguments after the name go to FetchContent_Declare.
function(ratsim_fetch name)
  message(STATUS "ratsim: ${name} is not installed; fetching it")
  # CMake 4 refuses a project that asks for less, as several of these releases do.
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  # Lets the variables below stand in for the dependencies' options, and leaves the parent's cache alone.
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  # An installed ratsim needs its dependencies installed beside it.
  foreach(option FMT_INSTALL JSON_Install YAML_CPP_INSTALL)
    set(${option} ${RATSIM_INSTALL})
  endforeach()
  set(ZLIB_BUILD_EXAMPLES OFF)
  set(SKIP_INSTALL_ALL ON)
  FetchContent_Declare(${name} ${ARGN})
  FetchContent_MakeAvailable(${name})
  FetchContent_GetProperties(${name} SOURCE_DIR source BINARY_DIR binary)
  set(ratsim_fetched_source ${source} PARENT_SCOPE)
  set(ratsim_fetched_binary ${binary} PARENT_SCOPE)
endfunction()

macro(ratsim_fetch_from_github name repository tag)
  ratsim_fetch(${name} GIT_REPOSITORY https://github.com/${repository}.git GIT_TAG ${tag} GIT_SHALLOW ON ${ARGN})
endmacro()

macro(ratsim_require name)
  list(GET ratsim_dependency_${name} 0 ratsim_target)
  list(GET ratsim_dependency_${name} 1 ratsim_least)
  list(GET ratsim_dependency_${name} 2 ratsim_repository)
  list(GET ratsim_dependency_${name} 3 ratsim_tag)
  if(NOT TARGET ${ratsim_target} AND NOT TARGET ${name})
    # The version is compared here, as a package may refuse a request for an older major version.
    find_package(${name} CONFIG QUIET)
    if(${name}_FOUND AND ${name}_VERSION VERSION_LESS ratsim_least)
      message(FATAL_ERROR "ratsim needs ${name} ${ratsim_least} or later, but found ${${name}_VERSION}")
    endif()
  endif()
  if(NOT TARGET ${ratsim_target} AND NOT TARGET ${name})
    ratsim_fetch_from_github(${name} ${ratsim_repository} ${ratsim_tag})
  endif()
endmacro()

# Only Boost's headers are used, so a fetched one is not built.
macro(ratsim_require_boost)
  if(NOT TARGET Boost::headers)
    find_package(Boost 1.74 CONFIG QUIET)
  endif()
  if(NOT TARGET Boost::headers)
    ratsim_fetch(Boost URL https://archives.boost.io/release/1.86.0/source/boost_1_86_0.tar.bz2 SOURCE_SUBDIR boost)
    add_library(Boost::headers INTERFACE IMPORTED GLOBAL)
    target_include_directories(Boost::headers INTERFACE ${ratsim_fetched_source})
    if(RATSIM_INSTALL)
      install(DIRECTORY ${ratsim_fetched_source}/boost TYPE INCLUDE MESSAGE_NEVER)
    endif()
  endif()
endmacro()

# zlib's own project gives its targets neither a namespace nor an export set.
macro(ratsim_require_zlib)
  if(NOT TARGET ZLIB::ZLIB)
    find_package(ZLIB QUIET)
  endif()
  if(NOT TARGET ZLIB::ZLIB)
    ratsim_fetch_from_github(zlib madler/zlib v1.3.1)
    add_library(ZLIB::ZLIB INTERFACE IMPORTED GLOBAL)
    target_include_directories(ZLIB::ZLIB INTERFACE ${ratsim_fetched_source} ${ratsim_fetched_binary})
    target_link_libraries(ZLIB::ZLIB INTERFACE zlibstatic)
  endif()
endmacro()

# protozero is headers only, and installs no CMake package.
macro(ratsim_require_protozero)
  find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
  if(NOT PROTOZERO_INCLUDE_DIR)
    ratsim_fetch_from_github(protozero mapbox/protozero v1.7.1 SOURCE_SUBDIR include)
    set(PROTOZERO_INCLUDE_DIR ${ratsim_fetched_source}/include)
    if(RATSIM_INSTALL)
      install(DIRECTORY ${PROTOZERO_INCLUDE_DIR}/protozero TYPE INCLUDE)
    endif()
  endif()
endmacro()
