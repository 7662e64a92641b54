// Request traces and routing as their publishers write them.
#include <sstream>

#include "ratsim/io/prompt_reader.hpp"
#include "ratsim/io/routing_reader.hpp"
#include "ratsim/workload/moe.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

std::vector<Prompt> prompts_of(const std::string& text, const PromptOptions& options = {}) {
  std::istringstream stream(text);
  return read_prompts(stream, "p", options);
}

ExpertRouting routing_of(const std::string& text) {
  std::istringstream stream(text);
  return read_expert_routing(stream, "r");
}

std::string json_line(std::string_view first_keys, std::uint32_t tokens, std::string_view hashes) {
  return fmt::format(R"({{{}, "input_length": {}, "output_length": 9, "hash_ids": [{}]}})", first_keys,
                     tokens, hashes) +
         "\n";
}

TEST_CASE("BurstGPT and Vidur count seconds, and any table may name its unit") {
  const std::vector<Prompt> expected = {{0_ps, 32, 4}, {2500_ms, 64, 8}};
  for (const char* text :
       {"Timestamp,Session ID,Elapsed time,Model,Request tokens,Response tokens,Total tokens,Log Type\n"
        "19440110.0,,1,A,32,4,36,API log\n19440112.5,x,2,B,64,8,72,Conversation log\n",
        "arrived_at,num_prefill_tokens,num_decode_tokens\n0.0,32,4\n2.5,64,8\n",
        "Time (ms);prompt_tokens;completion_tokens\n1700000002500,5;64;8\n1700000000000,5;32;4\n",
        "{\"time_us\": 0, \"isl\": 32, \"osl\": 4}\n{\"osl\": 8, \"isl\": 64, \"time_us\": 2.5e6}\n"}) {
    INFO(text);
    CHECK(prompts_of(text) == expected);
  }
  const std::string no_unit = "timestamp,input_tokens,output_tokens\n0,32,4\n2500,64,8\n";
  CHECK_REFUSED("p: does not show the unit of its times; give --time-unit", prompts_of(no_unit));
  CHECK(prompts_of(no_unit, {.time_unit = 1_ms}) == expected);
  CHECK_REFUSED("p: is a JSON list", prompts_of("[{}]"));
  CHECK_REFUSED("time_unit: ", prompts_of("time_us,isl,osl\n0,1,1\n", {.time_unit = 1_ms}));
}

TEST_CASE("Prompts with no times can only arrive together") {
  const std::string text = "num_prefill_tokens,num_decode_tokens\n32,4\n16,8\n";
  CHECK_REFUSED("p: has no times of arrival", prompts_of(text));
  CHECK(prompts_of(text, {.together = true}) == std::vector<Prompt>{{0_ps, 32, 4}, {0_ps, 16, 8}});
  CHECK_REFUSED("p:1: the column 'created' may mean timestamp", prompts_of("created,isl,osl\n1,1,1\n"));
  CHECK_REFUSED("p:2: timestamp: is missing",
                prompts_of(json_line("\"timestamp\": 0", 9, "") + json_line("\"x\": 0", 9, "")));
}

TEST_CASE("Only the prompts that are used must fit the time that can be simulated") {
  const std::string months = "Timestamp,Request tokens,Response tokens\n5,1,1\n6,1,1\n5000000,1,1\n";
  CHECK(prompts_of(months, {.count = 2}).back().arrival == 1000_ms);
  CHECK_REFUSED("p:4: arrives after the 13 days that can be simulated; set count to 2", prompts_of(months));
}

TEST_CASE("The tokens of a hash are worked out, or asked for") {
  const std::string bailian = json_line(R"("chat_id": 0, "timestamp": 1.0)", 40, "1, 2, 3") +
                              json_line(R"("chat_id": 1, "timestamp": 3.5)", 16, "1");
  CHECK(prompts_of(bailian) == std::vector<Prompt>{{0_ps, 40, 9, {1, 2, 3}, 16}, {2500_ms, 16, 9, {1}, 16}});
  const std::string of_64 = json_line("\"timestamp\": 0", 300, "1, 2, 3, 4, 5");
  CHECK(prompts_of(of_64, {.time_unit = 1_ms}).at(0).prefix_tokens == 64);
  CHECK_REFUSED("give --time-unit", prompts_of(of_64));
  const std::string of_100 = json_line("\"timestamp\": 0", 1000, "0, 1, 2, 3, 4, 5, 6, 7, 8, 9");
  CHECK_REFUSED("give --hash-tokens", prompts_of(of_100));
  CHECK(prompts_of(of_100, {.together = true, .hash_tokens = 100}).at(0).prefix_tokens == 100);
  CHECK_REFUSED("p:1: hash_ids: 10 hashes of 512 tokens are too many",
                prompts_of(of_100, {.hash_tokens = 512}));
}

TEST_CASE("Prompts share whole blocks, as far as all their hashes are equal") {
  const auto second_sends = [](std::uint32_t block_tokens, const std::vector<std::uint64_t>& hashes) {
    KvMigration shape{
        .gpus = 2, .prompts = {{0_ps, 64, 9, {1, 2, 3, 4}, 16}, {0_ps, 64, 9, hashes, 16}}, .layers = 1};
    shape.model.block_tokens = block_tokens;
    const Workload workload = kv_migration(shape);
    return workload.sections()[1].bytes / shape.model.kv_bytes;
  };
  CHECK(second_sends(16, {1, 2, 3, 9}) == 16);
  CHECK(second_sends(32, {1, 2, 3, 9}) == 32);
  CHECK(second_sends(16, {1, 9, 3, 4}) == 48);
}

TEST_CASE("An expert that has no row has no load") {
  const ExpertRouting routing = routing_of("layer_id,expert_id,count\n3,2,5\n3,0,1\n3,1,2\n4,0,7\n");
  CHECK(routing.loads == std::vector<std::vector<double>>{{1, 2, 5}, {7, 0, 0}});
  CHECK(routing.omits_unused);
  CHECK(routing_of("Layer,Expert ID,Token count\n0,1,4\n1,0,3\n").loads ==
        std::vector<std::vector<double>>{{0, 4}, {3, 0}});
}

TEST_CASE("An id of -1 sends nothing, in any layout") {
  Moe shape;
  shape.routing = routing_of("-1 -1\n1 -1\n2 3\n0 2\n");
  CHECK((shape.routing.experts == 4U && shape.routing.top_k == 2U));
  shape.gpus = 2;
  shape.tokens = 4;
  shape.layers = 1;
  shape.model.hidden = 128;
  shape.phases = MoePhases::combine;
  for (const MoeLayout layout : {MoeLayout::packed, MoeLayout::tutel, MoeLayout::deepep}) {
    shape.layout = layout;
    // GPU 0 has three picks on GPU 1, which has two on GPU 0. A token comes back as 256 B.
    const Workload workload = moe(shape);
    CHECK(workload.sections()[0].bytes == 5 * 256_B);
  }
  CHECK_REFUSED("r: no token picks an expert", routing_of("-1 -1\n"));
  CHECK_REFUSED("r:1: '-2' is negative", routing_of("-2 1\n"));
}

}  // namespace
