// Matrices, routing and request traces.
#include <sstream>

#include "ratsim/io/prompt_reader.hpp"
#include "ratsim/io/routing_reader.hpp"
#include "ratsim/io/traffic_matrix.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

template <class Read>
auto from_text(Read read, const std::string& text) {
  std::istringstream stream(text);
  return read(stream, "f");
}

std::vector<Prompt> all_prompts(std::istream& stream, const std::string& name) {
  return read_prompts(stream, name);
}

TEST_CASE("A matrix reads the same with labels, titles, units and any delimiter") {
  const TrafficMatrix expected = {{0_B, 1_KiB, 2_B}, {3_B, 0_B, 4_B}, {5_B, 6_B, 0_B}};
  const char* titled =
      "Traffic of layer 3\n# ratsim matrix 1\n"
      "src\tgpu0\tgpu1\tgpu2\ngpu0\t\t0X400\t2\ngpu1\t3\t\t4\ngpu2\t5\t6\t\n";
  for (const char* text : {"0,1024,2\n3,0,4\n5,6,0", "\ufeff0;1KiB;2\r\n3;0;4\r\n\r\n5;6;0\r\n;;\r\n",
                           "0 1024 2\n3  0 4\n5 6 0\n", ",0,1,2\n0,0,1024,2\n1,3,0,4\n2,5,6,0\n",
                           ",1,2,3\n1,0,1024,2\n2,3,0,4\n3,5,6,0\n",
                           "0.000000000000000000e+00 1.024000000000000000e+03 2\n3 0 4\n5 6 0\n",
                           "0,1,2\n0,1024,2\n3,0,4\n5,6,0\n", "0,0,1024,2\n1,3,0,4\n2,5,6,0\n", titled,
                           "\"\",\"1024\",\"2\"\n3,,4.0\n5,6,\n"}) {
    INFO(text);
    CHECK(from_text(read_traffic_matrix, text) == expected);
  }
  CHECK(from_text(read_traffic_matrix, "0,1\n1,0\n") == TrafficMatrix{{0_B, 1_B}, {1_B, 0_B}});
}

TEST_CASE("A damaged matrix is refused with its line") {
  CHECK_REFUSED("f:1: the row has 3 sizes, but the matrix has 2 rows",
                from_text(read_traffic_matrix, "7,1,2\n3,0,4\n"));
  CHECK_REFUSED("f:3: the row has 2 sizes", from_text(read_traffic_matrix, "0,9,2\n3,0,4\n5,6"));
  CHECK_REFUSED("f:2: to rank 0: '1.23E+15' has lost digits",
                from_text(read_traffic_matrix, "0,9\n1.23E+15,0\n"));
  CHECK_REFUSED("f:2: to rank 0", from_text(read_traffic_matrix, "0,9\n,0\n"));
  CHECK_REFUSED("'b' is not in the same place", from_text(read_traffic_matrix, ",a,b\nb,0,1\na,2,0\n"));
  CHECK_REFUSED("f:2: to rank 0: 'NaN'", from_text(read_traffic_matrix, ",a,b\na,NaN,1\nb,2,0\n"));
  CHECK_REFUSED("version 2", from_text(read_traffic_matrix, "# ratsim matrix 2\n0,9\n1,0\n"));
  CHECK_REFUSED("f: is empty", from_text(read_traffic_matrix, "\n"));
}

TEST_CASE("Expert loads read the same from counts and from both kinds of JSON") {
  for (const char* text :
       {"layer,expert,tokens\n7,1,4\n0,0,1\n0,1,2\n7,0,3\n",
        "Run 5\nTokens;Layer;EXPERT\n1;0;0\n2;0;1\n3;10;0\n4;10;1\n",
        R"({"token_scores": {"10": {"1": 4, "0": 3}, "2": {"0": 1, "1": 2.0}}, "gate_scores": {}})",
        "// dense first\n{\"logical_count\": [[0, 0], [1, 2], [3, 4]]}",
        R"({"logical_count": [[[1, 1], [1, 1]], [[0, 1], [2, 3]]]})"}) {
    INFO(text);
    const ExpertRouting routing = from_text(read_expert_routing, text);
    CHECK(routing.loads == std::vector<std::vector<double>>{{1, 2}, {3, 4}});
    CHECK(routing.experts == 2U);
  }
  CHECK_REFUSED("layer 1 has loads for 1 of the 2 experts",
                from_text(read_expert_routing, "layer,expert,tokens\n0,0,1\n0,1,2\n1,0,3\n"));
  CHECK_REFUSED("f:3: this layer and expert have a row already",
                from_text(read_expert_routing, "layer,expert,tokens\n0,0,1\n0,0,2\n"));
  CHECK_REFUSED("logical_count[0][1]: is not a number",
                from_text(read_expert_routing, R"({"logical_count": [[1, -1]]})"));
  CHECK_REFUSED("token_scores or logical_count", from_text(read_expert_routing, "{}"));
}

TEST_CASE("Each token's choices are read without their gate weights") {
  for (const char* text : {"3\t0\t1\t2\t\t0.5\t0.5\t1\t0\n0\t2\t\t0.25\t0.75\n",
                           "Layer one\r\n3,0,1,2\r\n0,2,,\r\n", "3 0 1 2  0.5 0.5 0.9 0.1\n0 2  0.2 0.8"}) {
    const ExpertRouting routing = from_text(read_expert_routing, text);
    CHECK(routing.choices == std::vector<ExpertId>{3, 0, 1, 2, 0, 2});
    CHECK((routing.experts == 4U && routing.top_k == 2U));
  }
  CHECK_REFUSED("f:2: the line has 2 experts but 0 gate weights",
                from_text(read_expert_routing, "0\t2\t\t0.2\t0.8\n1\t3"));
  CHECK_REFUSED("f:2: 'x'", from_text(read_expert_routing, "0,2\nx,1\n"));
  for (const char* text : {"token,e0,e1\n0,1,2\n", "NaN,2\n0,1\n", "n/a 1 2\n0 1 2\n"}) {
    CHECK_REFUSED("f:1: is neither", from_text(read_expert_routing, text));
  }
  CHECK_REFUSED("f:3: the last line has no end", from_text(read_expert_routing, "0,2\n1,3\n2"));
  CHECK_REFUSED("f:1: what follows the experts", from_text(read_expert_routing, "0,,2\n1,,3\n"));
  CHECK_REFUSED("has neither", from_text(read_expert_routing, "nothing\n"));
}

TEST_CASE("Request traces give prompts in order of arrival, from time 0") {
  CHECK(from_text(all_prompts,
                  "TIMESTAMP,ContextTokens,GeneratedTokens\r\n2024-03-01 "
                  "00:00:00.0000001,5,6\r\n2024-02-29T23:59:59.9+00:00,7,8\r\n") ==
        std::vector<Prompt>{{0_ps, 7, 8}, {100_ms + 100_ns, 5, 6}});
  const std::string line = R"({"timestamp": 5, "input_length": 600, "output_length": 2, "hash_ids": [4, 9]})";
  CHECK(from_text(all_prompts,
                  line + "\n\n" + R"({"timestamp": 7.5, "input_length": 1, "output_length": 3})") ==
        std::vector<Prompt>{{0_ps, 600, 2, {4, 9}}, {2500_us, 1, 3}});
  CHECK_REFUSED("f:2: input_length: is missing", from_text(all_prompts, line + "\n{\"timestamp\": 1}"));
  CHECK_REFUSED("f:2: ", from_text(all_prompts, line + "\n{\"timest"));
  for (const std::string time :
       {"11/16/2023 18:17:03", "17:04.0", "2023-02-29 00:00:00", "2023-11-16 06:17:03 PM"}) {
    CHECK_REFUSED("f:2: timestamp: '" + time + "' is not a time",
                  from_text(all_prompts, "timestamp,contexttokens,generatedtokens\n" + time + ",1,1\n"));
  }
}

}  // namespace
