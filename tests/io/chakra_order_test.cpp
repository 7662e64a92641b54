// What waits for what in a Chakra trace, and who takes part in a collective.
#include "ratsim/io/chakra_et.hpp"
#include "support/catch.hpp"
#include "support/chakra_traces.hpp"

namespace {

using namespace chakra_tests;
namespace {

std::string on_stream(std::int64_t stream) { return attribute("stream", stream); }
std::string controlled_by(std::int64_t id) { return number_field(4, id); }
std::string started_at(std::int64_t time) { return number_field(6, time); }
std::string involving(const std::string& flags) {
  return raw_attribute("involved_dim", text_field(28, text_field(1, flags)));
}

TEST_CASE("The nodes of a stream run in order, and streams side by side") {
  CHECK(
      steps(lower({{compute(1, 5) + on_stream(7), compute(2, 6) + on_stream(9), compute(3, 7) + on_stream(7)},
                   {}})) == Lines{"0: 5us", "0: 6us", "0: 7us 0"});
  // A kernel waits for the one before it, though that is not ready yet.
  CHECK(steps(lower(
            {{compute(1, 5, {3}) + on_stream(7), compute(2, 6) + on_stream(7), compute(3, 9) + on_host()},
             {}})) == Lines{"0: 9us", "0: 5us 0", "0: 6us 1"});
  CHECK(steps(lower({{compute(1, 5) + attribute("tid", 7), compute(2, 6) + attribute("tid", 14)}, {}})) ==
        Lines{"0: 5us", "0: 6us"});
  // The host's nodes carry a stream too, which means nothing.
  CHECK(steps(lower({{compute(1, 5) + on_stream(0) + on_host(), compute(2, 6) + on_stream(0)}, {}})) ==
        Lines{"0: 6us", "0: 5us"});
}

TEST_CASE("A stream goes by recorded start times, unless the data says otherwise") {
  CHECK(steps(lower(
            {{compute(1, 5) + on_stream(7) + started_at(20), compute(2, 6) + on_stream(7) + started_at(10)},
             {}})) == Lines{"0: 6us", "0: 5us 0"});
  CHECK(steps(lower({{compute(1, 5, {2}) + on_stream(7), compute(2, 6) + on_stream(7)}, {}})) ==
        Lines{"0: 6us", "0: 5us 0"});
}

TEST_CASE("Control dependencies count unless they form a cycle") {
  const std::string host = compute(2, 6) + on_host();
  CHECK(steps(lower({{compute(1, 5) + controlled_by(2), host + controlled_by(2) + controlled_by(77)}, {}})) ==
        Lines{"0: 6us", "0: 5us 0"});
  const Imported nested = lower({{compute(1, 5) + controlled_by(2), host + controlled_by(1)}, {}});
  CHECK(steps(nested) == Lines{"0: 5us", "0: 6us"});
  CHECK_THAT(notes(nested), contains("ctrl_deps form a cycle"));
}

TEST_CASE("Without streams a GPU runs one collective or send at a time, and never deadlocks for it") {
  const auto broadcast = [](chakra::NodeId id, const std::string& group) {
    return call(id, CommType::broadcast, 8) + in_group(group);
  };
  // The two ranks list the groups in opposite orders.
  CHECK(steps(lower({{broadcast(1, "1"), broadcast(2, "2")}, {broadcast(1, "2"), broadcast(2, "1")}}, {},
                    R"({"1": [0, 1], "2": [0, 1]})")) ==
        Lines{"0>1 8B", "0: 0us 0!", "1: 0us 0d!", "0>1 8B 1", "0: 0us 3!", "1: 0us 3d! 2!"});
  CHECK(steps(lower({{send_to(1, 1, 8) + on_stream(1), send_to(2, 1, 8) + on_stream(2)},
                     {receive_from(1, 0, 8), receive_from(2, 0, 8)}})) ==
        Lines{"0>1 8B", "0>1 8B", "1: 0us 0d!", "1: 0us 1d!"});
}

TEST_CASE("involved_dim picks the GPUs that differ only in those dimensions") {
  const auto pairs = [](const std::string& flags, const std::vector<Tier>& dimensions) {
    return stores(lower(std::vector<Lines>(4, {call(1, CommType::broadcast, 8) + involving(flags)}),
                        {.dimensions = dimensions}));
  };
  const std::vector<Tier> square = {{2}, {4}};
  CHECK(pairs("\1\0"s, square) == Lines{"0>1 p0", "2>3 p0"});
  CHECK(pairs("\0\1"s, square) == Lines{"0>2 p0", "1>3 p0"});
  CHECK(pairs("\1"s, square) == Lines{"0>2 p0", "0>1 p0", "2>3 p0"});
  CHECK(pairs("\1\0"s, {{4}}) == Lines{"0>1 p0", "0>2 p0", "0>3 p0"});
  CHECK_REFUSED("leaves out dimension 2, and this fabric has 1", pairs("\1\0"s, {}));
}

TEST_CASE("A collective goes round a dimension that is a ring, unless all pairs are asked for") {
  const std::vector<Lines> ranks(4, {call(1, CommType::all_gather, 8)});
  const std::vector<Tier> ring = {{.gpus = 4, .ring = true}};
  CHECK(std::ranges::count(stores(lower(ranks, {.dimensions = ring})), "0>1 p0") == 3);
  CHECK(std::ranges::count(stores(lower(ranks, {.algorithm = Algorithm::all_pairs, .dimensions = ring})),
                           "0>1 p0") == 1);
}

TEST_CASE("An All-to-All of uneven size keeps its bytes through each phase") {
  std::vector<Lines> ranks;
  for (const std::int64_t size : {400, 800, 1200, 1600}) {
    ranks.push_back({call(1, CommType::all_to_all, size)});
  }
  CHECK(lower(ranks).workload.bytes() == 3000_B);
  // Half of everything leaves its GPU in each of the two phases.
  CHECK(lower(ranks, {.dimensions = {{2}, {4}}}).workload.bytes() == 4000_B);
}

TEST_CASE("The element size scales every size of a STAGE trace") {
  const auto rank = [](const std::string& message) {
    return parse(file_of({call(1, CommType::all_to_all, 8), message}, schema("symbolic_tensor_network")));
  };
  const chakra::Trace stage{.ranks = {rank(send_to(2, 1, 100)), rank(receive_from(2, 0, 100))}};
  CHECK(chakra::to_workload(stage).workload.bytes() == 108_B);
  CHECK_THAT(notes(chakra::to_workload(stage)), contains("--element-size"));
  CHECK(chakra::to_workload(stage, {.element_size = 2_B}).workload.bytes() == 216_B);
}

TEST_CASE("PyTorch's world group shows that the last ranks are missing, and a mirror extends it") {
  const Lines rank{groups_node(R"([{"pg_name": "0", "ranks": [], "group_size": 4}])"),
                   call(1, CommType::broadcast, 8) + in_group("0")};
  CHECK_REFUSED("missing ranks: it has 4, but the files end at rank 1", lower({rank, rank}));
  const Lines listed{groups_node(R"([{"pg_name": "0", "ranks": [0, 1]}])"), rank[1]};
  CHECK(stores(lower({listed}, {.mirror = 3})) == Lines{"0>1 p0", "0>2 p0"});
}

}  // namespace
}  // namespace
