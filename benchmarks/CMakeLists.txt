add_executable(bench_engine engine_main.cpp)
add_executable(bench_tables tables_main.cpp)
add_executable(bench_replay replay_main.cpp)
add_executable(bench_floor floor_main.cpp)
add_executable(bench_queue peer/queue_main.cpp)
add_executable(bench_systemc peer/systemc_main.cpp)

target_link_libraries(bench_engine PRIVATE ratsim::compiled)
target_link_libraries(bench_floor PRIVATE ratsim::compiled)
target_link_libraries(bench_tables PRIVATE ratsim::compiled)
target_link_libraries(bench_replay PRIVATE ratsim::compiled ratsim::gzip)
# No test runs it, so a build of the tests does not wait for it.
set_target_properties(bench_replay PROPERTIES EXCLUDE_FROM_ALL ${RATSIM_BUILD_TESTS})
target_link_libraries(bench_systemc PRIVATE ratsim::compiled ratsim::systemc)

foreach(program bench_engine bench_tables bench_replay bench_floor bench_queue bench_systemc)
  target_compile_features(${program} PRIVATE cxx_std_20)
  target_link_libraries(${program} PRIVATE ratsim_warnings)
endforeach()
