#include <set>
#include <sstream>

#include "ratsim/io/model_reader.hpp"
#include "ratsim/workload/llm.hpp"
#include "support/catch.hpp"
#include "support/graphs.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;

bool near(double value, double expected, double part) { return std::abs(value / expected - 1) < part; }

double parameters(const Model& model) {
  const double experts = 3.0 * model.hidden * (1.0 * model.experts * model.width + model.shared_width);
  return model.layers * model.attention.weights(model.hidden) +
         model.dense_layers * 3.0 * model.hidden * model.dense_width +
         (model.layers - model.dense_layers) * experts + 2.0 * model.vocabulary * model.hidden;
}

Model from_text(const std::string& text) {
  std::istringstream stream(text);
  return read_model_config(stream, "config.json");
}

TEST_CASE("Each model has the number of parameters that its makers give") {
  CHECK(near(parameters(model("llama-3-70b")), 70.6e9, 0.005));
  CHECK(near(parameters(model("deepseek-v3")), 671e9, 0.005));
  CHECK(near(parameters(model("mixtral-8x7b")), 46.7e9, 0.005));
  CHECK(near(parameters(model("qwen3-235b")), 235e9, 0.005));
}

TEST_CASE("A config.json gives the model of that name") {
  const Model read = from_text(
      R"({"hidden_size": 7168, "num_hidden_layers": 61, "n_routed_experts": 256, "n_shared_experts": 1,
    "num_attention_heads": 128, "kv_lora_rank": 512, "q_lora_rank": 1536, "qk_rope_head_dim": 64, "qk_nope_head_dim": 128,
    "v_head_dim": 128, "vocab_size": 129280, "moe_intermediate_size": 2048, "intermediate_size": 18432, "n_group": 8,
    "topk_group": 4, "first_k_dense_replace": 3, "num_experts_per_tok": 8, "quantization_config": {"quant_method": "fp8"}})");
  CHECK(support::simulate(llm({.model = read, .gpus = 8, .tokens = 2, .layers = 1})) ==
        support::simulate(llm({.gpus = 8, .tokens = 2, .layers = 1})));
  CHECK(parameters(read) == parameters(model("deepseek-v3")));
  CHECK_REFUSED("config.json: hidden_size: is missing", from_text("{}"));
  const std::string dense =
      R"({"hidden_size": 64, "num_hidden_layers": 2, "num_attention_heads": 4, "vocab_size": 9, "intermediate_size": 8, )";
  CHECK_REFUSED("describes experts", from_text(dense + R"("moe_num_experts": 8})"));
  CHECK_REFUSED("sliding window of 64", llm({.model = from_text(dense + R"("sliding_window": 64})")}));
  CHECK(llm({.model = from_text(dense + R"("sliding_window": 64, "use_sliding_window": false})"), .gpus = 8})
            .bytes() == 2_B * 64 * 32 * 6 * 2 * 2 * 2);
  CHECK_REFUSED("other than full attention", from_text(R"({"layer_types": ["sliding_attention"]})"));
}

TEST_CASE("With no parallelism, decode takes the time to read the weights and the cache") {
  const RunResult result = support::simulate(
      llm({.model = model("llama-3-70b"), .gpus = 2, .tensor_parallel = 1, .tokens = 1, .context = 1000}));
  // 80 layers and the output head at 2 B a weight, 4,096 B of cache for a token in a layer, and two norms.
  const double bytes = 2.0 * (80 * 855'638'016.0 + 128'256.0 * 8192) + 80 * (1000 * 4096 + 2 * 8 * 8192);
  CHECK(near(to_nanoseconds(result.time), bytes / (4000 * 0.8), 1e-6));
  CHECK(near(result.tokens_per_second(), 2e9 / to_nanoseconds(result.time), 1e-9));
  CHECK(std::abs(result.communication_share()) < 1e-9);
}

TEST_CASE("With no parallelism, prefill takes the time of its operations") {
  const RunResult result = support::simulate(llm({.model = model("llama-3-70b"),
                                                  .phase = LlmPhase::prefill,
                                                  .gpus = 2,
                                                  .tensor_parallel = 1,
                                                  .tokens = 4096}));
  // Two operations for each weight and token; each token attends to half of the others, at 64 heads of 2 x
  // 256 operations.
  const double operations = 80 * 4096.0 * (2 * 855'638'016.0 + 2048.0 * 64 * 512);
  CHECK(near(to_nanoseconds(result.time), operations / (1e6 * 0.7), 0.02));
}

TEST_CASE("Each setting of the roofline changes the time") {
  const auto time_with = [](const std::vector<std::string>& changes) {
    return support::simulate(llm({.model = model("llama-3-70b"),
                                  .phase = LlmPhase::prefill,
                                  .gpus = 2,
                                  .tensor_parallel = 1,
                                  .layers = 1},
                                 support::settings(changes)))
        .time;
  };
  for (const std::string change : {"gpu.tflops=500", "gpu.compute_efficiency=0.5",
                                   "gpu.memory_bandwidth=2000GB/s", "gpu.memory_efficiency=0.5"}) {
    CHECK(time_with({change}) > time_with({}));
  }
}

TEST_CASE("Tensor parallelism makes two all-reduces in a layer, and a few layers stand for all") {
  const Llm shape{.model = model("llama-3-70b"), .gpus = 8, .tokens = 4, .layers = 2};
  CHECK(llm(shape).bytes() == 2_B * 8192 * 4 * 14 * 2 * 2);
  Llm whole = shape;
  whole.layers.reset();
  CHECK(near(support::simulate(llm(shape)).ideal_tokens_per_second(),
             support::simulate(llm(whole)).ideal_tokens_per_second(), 0.001));
}

TEST_CASE("A full pipeline of two stages makes the tokens of two copies") {
  Llm shape{.model = model("llama-3-70b"), .gpus = 2, .tensor_parallel = 1, .tokens = 4, .layers = 8};
  const RunResult copies = support::simulate(llm(shape));
  shape.pipeline_parallel = 2;
  const RunResult stages = support::simulate(llm(shape));
  CHECK(near(stages.tokens_per_second(), copies.tokens_per_second(), 0.01));
  CHECK(stages.stats.bytes == (2_B * 8192 + 4_B) * 4 * 2);
}

TEST_CASE("A KV cache is split under tensor parallelism, unless it is latent") {
  const auto migrated = [](const std::string& name, std::uint32_t life = 4) {
    const Workload workload = llm({.model = model(name),
                                   .gpus = 5,
                                   .tensor_parallel = 4,
                                   .tokens = 4,
                                   .context = 256,
                                   .layers = 1,
                                   .prefill_gpus = 1,
                                   .output_tokens = life});
    Bytes bytes;
    workload.for_each_step([&](const StepView& step) {
      bytes += step.transfer != nullptr && step.transfer->source == 4 ? step.transfer->bytes : 0_B;
    });
    return bytes;
  };
  CHECK(migrated("llama-3-70b") == 4096_B * 256);
  CHECK(migrated("llama-3-70b", 16) == 4096_B * 256 / 4);
  CHECK(migrated("deepseek-v3") == 1152_B * 256 * 4);
}

TEST_CASE("A token of DeepSeek-V3 goes to at most four of eight nodes") {
  for (std::uint64_t seed = 1; seed <= 20; ++seed) {
    std::set<GpuId> reached;
    llm({.gpus = 8, .tokens = 1, .layers = 1, .seed = seed}).for_each_step([&](const StepView& step) {
      // A token is larger than its counts, and smaller than what combine sends back.
      if (const Transfer* moved = step.transfer;
          moved != nullptr && moved->source == 0 && moved->bytes > 7168_B && moved->bytes < 14336_B) {
        reached.insert(moved->destination);
      }
    });
    CHECK((!reached.empty() && reached.size() <= 4));
  }
}

TEST_CASE("Parallelism that does not fit is refused") {
  CHECK_REFUSED("tp: 3 does not divide", llm({.gpus = 8, .tensor_parallel = 3}));
  CHECK_REFUSED("the 3 layers that are run", llm({.pipeline_parallel = 2, .layers = 3}));
  CHECK_REFUSED("is a dense model", llm({.model = model("llama-3-70b"), .expert_parallel = 8}));
  CHECK_REFUSED("leaves none of the 4 GPUs", llm({.gpus = 4, .prefill_gpus = 4}));
}

}  // namespace
