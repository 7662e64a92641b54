# A user's project, which gets ratsim in the way that HOW names.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(HOW STREQUAL "find_package")
  find_package(ratsim 0.1 REQUIRED COMPONENTS msccl)
  if(NOT TARGET ratsim::msccl)
    message(FATAL_ERROR "The component has no target")
  endif()
elseif(HOW STREQUAL "add_subdirectory")
  add_subdirectory(${RATSIM_SOURCE} ratsim)
else()
  include(FetchContent)
  FetchContent_Declare(ratsim SOURCE_DIR ${RATSIM_SOURCE})
  FetchContent_MakeAvailable(ratsim)
endif()

add_executable(consumer ${RATSIM_SOURCE}/examples/host_loop.cpp)
target_link_libraries(consumer PRIVATE ratsim::ratsim)
