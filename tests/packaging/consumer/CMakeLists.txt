# A user's project, which gets ratsim from a folder, from git or else from an installation.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(RATSIM_SOURCE)
  add_subdirectory(${RATSIM_SOURCE} ratsim)
elseif(RATSIM_URL)
  include(FetchContent)
  FetchContent_Declare(ratsim GIT_REPOSITORY ${RATSIM_URL} GIT_TAG origin/release)
  FetchContent_MakeAvailable(ratsim)
else()
  find_package(ratsim 0.1 REQUIRED COMPONENTS msccl gzip chakra astra_yaml compiled workloads cli OPTIONAL_COMPONENTS systemc)
  link_libraries(ratsim::msccl ratsim::gzip ratsim::chakra ratsim::astra_yaml)
endif()

add_executable(consumer host_loop.cpp)
target_link_libraries(consumer PRIVATE ratsim::ratsim)

add_executable(experiment EXCLUDE_FROM_ALL experiment.cpp)
target_link_libraries(experiment PRIVATE ratsim::compiled)

if(TARGET ratsim::cli)
  add_executable(own_program EXCLUDE_FROM_ALL main.cpp)
  target_link_libraries(own_program PRIVATE ratsim::cli)
endif()
