# Builds astra-ratsim against an installed ratsim, and the libraries of an ASTRA-sim that is already built.
cmake_minimum_required(VERSION 3.22)
project(astra_ratsim LANGUAGES CXX)

set(ASTRA_SIM "" CACHE PATH "ASTRA-sim's folder")
set(ASTRA_SIM_BUILD ${ASTRA_SIM}/build/astra_analytical/build CACHE PATH "Where its analytical back end was built")

find_package(ratsim 0.2 REQUIRED COMPONENTS compiled)
find_package(CLI11 2.1 REQUIRED)
find_package(Protobuf REQUIRED)

# A debug build puts a d after some of the names.
foreach(name AstraSim spdlog fmt yaml-cpp)
  file(GLOB_RECURSE found ${ASTRA_SIM_BUILD}/lib${name}.a ${ASTRA_SIM_BUILD}/lib${name}d.a)
  if(NOT found)
    message(FATAL_ERROR "${ASTRA_SIM_BUILD} holds no lib${name}.a. Build ASTRA-sim, and give its folder as -DASTRA_SIM=...")
  endif()
  list(GET found 0 found)
  list(APPEND astra_libraries ${found})
endforeach()

set(chakra ${ASTRA_SIM}/extern/graph_frontend/chakra)
add_library(systems STATIC systems.cc)
set_target_properties(systems PROPERTIES CXX_STANDARD 17)
target_compile_definitions(systems PRIVATE SPDLOG_COMPILED_LIB)
target_include_directories(systems SYSTEM PUBLIC ${ASTRA_SIM}
                           PRIVATE ${ASTRA_SIM}/extern/helper/fmt/include ${ASTRA_SIM}/extern/helper/spdlog/include
                                   ${ASTRA_SIM}/extern/helper ${chakra} ${chakra}/schema/protobuf
                                   ${chakra}/src/third_party/utils)
target_link_libraries(systems PRIVATE ${astra_libraries} protobuf::libprotobuf)

add_executable(astra-ratsim main.cc)
# The network file is read with ASTRA-sim's yaml-cpp, as one program cannot hold two versions of it.
target_include_directories(astra-ratsim SYSTEM PRIVATE ${ASTRA_SIM_BUILD}/_deps/yaml-cpp-src/include)
target_link_libraries(astra-ratsim PRIVATE systems ratsim::compiled CLI11::CLI11)
