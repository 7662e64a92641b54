# Runs each program of examples/, and checks what it prints.

# Each example would compile the engine again, so they are joined, and the first argument picks one.
set(joined_examples "#include <string_view>\n")
set(choice_of_example "")
function(add_example_test name output)
  string(APPEND joined_examples "#define main(...) unused(); auto run_${name}([[maybe_unused]] int argc, [[maybe_unused]] char** argv)\n"
                                "#include \"${PROJECT_SOURCE_DIR}/examples/${name}.cpp\"\n#undef main\n")
  string(APPEND choice_of_example "if (argv[1] == std::string_view(\"${name}\")) run_${name}(argc - 1, argv + 1);\n")
  set(joined_examples "${joined_examples}" PARENT_SCOPE)
  set(choice_of_example "${choice_of_example}" PARENT_SCOPE)
  add_test(NAME example_${name} COMMAND examples ${name} ${ARGN})
  set_tests_properties(example_${name} PROPERTIES PASS_REGULAR_EXPRESSION "${output}")
endfunction()
add_example_test(experiment "1MiB: 1.44x.*4MiB: 1.29x.*16MiB: 1.12x")
add_example_test(replay "row 0 walked for 1130 cycles.*done in cycle 9,280" ${CMAKE_CURRENT_SOURCE_DIR}/timing-cases/cold-then-warm.csv)
add_example_test(host_loop "0x80000000: walk after 1280.*0x80100000: l1_hit after 50.*0x80200000: walk after 470")
add_example_test(pod_host "complete at 6296.56 ns")
add_example_test(transfer_graph "complete at 6296.56 ns")
# The second lap hits pages 0 to 30, misses page 31, which evicts page 30, and hits page 32.
add_example_test(custom_policy "^lru misses 66 times.*mru misses 34 times.belady misses 34 times.L1 hits: lru 0, mru 32")
# 1,020 ns of latency, 256 requests at each station and one more port.
add_example_test(fabric "arrives at 1677.92 ns")
# The 12 live regions share one 2-way set of a walk cache, so a walk takes 320 + 270 * 10 / 12 ns. Four walkers
# then need 6,697 us for 49,152 pages, against 2,016 us for the links.
add_example_test(estimate "3.60x, limited by walkers")
add_example_test(sweep "8 GPUs: 1.46x.*8 GPUs: 1.34x.*16 GPUs: 1.44x.*16 GPUs: 1.29x")
# 8 GPUs make 256 accesses of 256 B each.
add_example_test(jobs "model: .*noise: 524288 bytes")
add_example_test(clocked_host "refused: true. jumping agrees: true. replay agrees: true.4 walks [a-z ]*, 256 hits.*4 walks [a-z ]*, 256 hits")
# The paper's case, rounded up to a nanosecond.
add_example_test(astra_host "translated: 42[0-9][0-9] ns.ideal: 2936 ns")

file(GENERATE OUTPUT examples.cpp CONTENT "${joined_examples}int main(int argc, char** argv) {\n${choice_of_example}}\n")
add_executable(examples ${CMAKE_CURRENT_BINARY_DIR}/examples.cpp)
target_link_libraries(examples PRIVATE ratsim::ratsim ratsim_warnings)
target_compile_options(examples PRIVATE -O0)

if(TARGET ratsim::systemc)
  add_executable(systemc_example ../examples/systemc_host.cpp)
  target_link_libraries(systemc_example PRIVATE ratsim::systemc ratsim_warnings)
  target_compile_options(systemc_example PRIVATE -O0)
  add_test(NAME example_systemc_host COMMAND systemc_example)
  # A cold walk; then 150 ns in memory, and a hit.
  set_tests_properties(example_systemc_host PROPERTIES PASS_REGULAR_EXPRESSION "0x80000000 at 1280 ns.*0x80000001 at 1480 ns")
endif()
