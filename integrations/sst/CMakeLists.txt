# Builds libratsim.so, an SST element library, against an installed ratsim and the SST whose sst-config is on the path.
cmake_minimum_required(VERSION 3.22)
project(ratsim_sst LANGUAGES CXX)

find_package(ratsim 0.2 REQUIRED COMPONENTS compiled)
find_program(SST_CONFIG sst-config REQUIRED)
execute_process(COMMAND ${SST_CONFIG} --ELEMENT_CXXFLAGS OUTPUT_VARIABLE sst_flags COMMAND_ERROR_IS_FATAL ANY)
separate_arguments(sst_flags NATIVE_COMMAND "${sst_flags}")

add_library(ratsim_sst MODULE link_mmu.cc)
set_target_properties(ratsim_sst PROPERTIES OUTPUT_NAME ratsim SUFFIX .so)
target_compile_options(ratsim_sst PRIVATE ${sst_flags})
# Only the library is taken from the target, which would otherwise ask for C++20.
target_link_libraries(ratsim_sst PRIVATE $<LINK_ONLY:ratsim::compiled>)
target_include_directories(ratsim_sst PRIVATE $<TARGET_PROPERTY:ratsim::ratsim,INTERFACE_INCLUDE_DIRECTORIES>)
target_compile_definitions(ratsim_sst PRIVATE RATSIM_COMPILED)
target_link_options(ratsim_sst PRIVATE $<$<PLATFORM_ID:Darwin>:LINKER:-undefined,dynamic_lookup>)
