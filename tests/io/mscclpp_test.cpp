#include <string>

#include "ratsim/io/mscclpp_json.hpp"
#include "support/catch.hpp"
#include "support/mscclpp_plans.hpp"

namespace {

using namespace mscclpp_tests;

TEST_CASE("A plan's write lands in output, then input, then scratch") {
  const auto lands = [](const std::string& destination, const Json& changes = Json::object()) {
    Json json = plan({{op("put", "i0", destination)}});
    json.update(changes);
    return graph(json).at(0);
  };
  CHECK(lands("O3") == "0>1 0x300 256");
  CHECK(lands("I1+2") == "0>1 0x200100 512");
  CHECK(lands("S1") == "0>1 0x400100 256");
  CHECK(lands("I1", {{"inplace", true}}) == "0>1 0x100 256");
  CHECK(lands("S0", {{"inplace", true}}) == "0>1 0x200000 256");

  Json gather = plan({{op("put", "i0", "I1")}});
  gather["inplace"] = true;
  gather["gpus"][1]["input_chunks"] = 2;
  CHECK(graph(gather) == Lines{"0>1 0x300 256"});

  Config config;
  config.mmu.page_size = 4_KiB;
  const Imported small =
      mscclpp::to_workload(parse(plan({{op("put", "i0", "S0")}}).dump()), {1_KiB, 7}, config);
  CHECK(*small.workload.transfer(0) == Transfer{0, 1, 0x2000_npa, 256_B, Op::store, 7});
}

TEST_CASE("A plan's operation reads, reduces and then writes, and the next one follows it") {
  const Json json = plan({{op("rres", "o0 O0 O1", "o0 O2 O3"),
                           {{"name", "nop"}},
                           op("get", "O1", "o1"),
                           op("copy", "o1", "o2")}});
  CHECK(graph(json) == Lines{"0<1 0x0 256", "0<1 0x100 256", "0 waits 0c! 1c!", "0>0 0x0 256 2c!",
                             "0>1 0x200 256 3c!", "0>1 0x300 256 3c!", "0 waits 4c! 5c!", "0<1 0x100 256 6c",
                             "0>0 0x200 256 7c"});
  CHECK(lower(json).workload.bytes() == 5 * 256_B);
  CHECK(lower(json).notes.empty());
}

TEST_CASE("A plan's waits take the signals of their own channel in order") {
  const Json json = plan({{op("put", "i0", "O0"), on("signal", 1), on("rlxsignal", 0), on("signal", 1)}},
                         {{on("wait", 1), on("wait", 1), on("rlxwait", 0)}});
  CHECK(graph(json) == Lines{"0>1 0x0 256", "0>1 0x600000 8/8 0c", "1 waits 1d", "0>1 0x600008 8/8 0c",
                             "0>1 0x600000 8/8 0c", "1 waits 2c 4d", "1 waits 5c 3d"});
  CHECK(lower(json).workload.bytes() == 256_B);
  CHECK_THAT(lower(json).notes.at(0), contains("page after scratch"));
}

TEST_CASE("A put on a port channel holds only its signal and a flush") {
  const Json json = plan({{port(op("put", "i0", "O0")), port(op("put", "i0", "O1")), op("copy", "i0", "o0"),
                           port(on("signal")), port(on("flush"))}});
  CHECK(graph(json) == Lines{"0>1 0x0 256", "0>1 0x100 256", "0>0 0x0 256", "0 waits 0c! 1c!",
                             "0>1 0x600000 8/8 2c 3c!", "0 waits 2c 4c!"});
  CHECK_THAT(lower(json).notes.at(1), contains("proxy"));

  const auto fused = [](const std::string& name) {
    return graph(plan({{port(op(name, "i0", "O0")), op("copy", "i0", "o0")}}));
  };
  CHECK(fused("pws") == Lines{"0>1 0x0 256", "0>1 0x600000 8/8 0c!", "0>0 0x0 256"});
  CHECK(fused("pwsf") == Lines{"0>1 0x0 256", "0>1 0x600000 8/8 0c!", "0 waits 1c!", "0>0 0x0 256 2c"});
}

TEST_CASE("Packets are doubled, and their readers wait for the writes that cover them") {
  Json json = plan({{op("ppkt", "i0", "S1"), op("ppkt", "i0+2", "S2+2"), op("upkt", "s0", "o0")}},
                   {{op("recspkt", "i0+2 s1+2", "o0+2 s0 S0")}}, "LL");
  json["use_double_scratch_buffer"] = true;
  CHECK(graph(json) == Lines{"0>1 0x400200 512/256", "0>1 0x400400 1024/512 0c", "1>1 0x0 512 0d 1d",
                             "1>1 0x400000 512/256 2c!", "1>0 0x400000 512/256 3c!", "0>0 0x0 256 1c 4d"});
  CHECK(lower(json).workload.bytes() == 1_KiB);
  CHECK_THAT(lower(json).notes.at(0), contains("first half"));

  CHECK(graph(plan({{op("rppkt", "s0", "S1")}, {op("cpkt", "i0", "s0")}}, {}, "LL")) ==
        Lines{"0>0 0x400000 512/256", "0 waits 0d", "0>1 0x400200 512/256 1c!"});
  // The second write fills only what the first left empty.
  CHECK(graph(plan({{op("ppkt", "i0", "S1"), op("ppkt", "i0+3", "S0+3")}}, {{op("upkt", "s0+2", "o0+2")}},
                   "LL"))
            .back() == "1>1 0x0 512 1d 0d");
}

TEST_CASE("A group's blocks share an operand in aligned slices") {
  const auto slice = [](int id) {
    Json put = op("put", "i0", "O1");
    put["tbg_info"] = {{"tb_id", id}, {"tbg_size", 3}};
    return Ops{put};
  };
  CHECK(graph(plan({slice(0), slice(1), slice(2)})) == Lines{"0>1 0x100 96", "0>1 0x160 80", "0>1 0x1b0 80"});
  CHECK_REFUSED("tbg_info.tb_id: 3 is out of range", lower(plan({slice(3)})));
}

TEST_CASE("Blocks meet at a barrier each time that they come to it") {
  const Json copy = op("copy", "i0", "o0");
  CHECK(graph(plan({{copy, barrier(2), barrier(2), copy}, {copy, barrier(2), copy, barrier(2)}})) ==
        Lines{"0>0 0x0 256", "0>0 0x0 256", "0 waits 0c 1c", "0>0 0x0 256 2c", "0 waits 2c 3c",
              "0>0 0x0 256 4c"});
}

TEST_CASE("A pipeline repeats for each unit, and a semaphore orders its rounds") {
  Json json = plan({{pipeline(160, {op("copy", "i0", "o0"), semaphore("sem_release")})},
                    {pipeline(160, {semaphore("sem_acquire"), op("put", "o0", "O1")})}});
  CHECK(graph(json) == Lines{"0>0 0x0 160", "0 waits 0c", "0>0 0xa0 96 0c", "0>1 0x100 160 1c",
                             "0 waits 3c 2c", "0>1 0x1a0 96 4c"});

  json = plan({{semaphore("sem_acquire")}, {semaphore("sem_acquire")}});
  json["gpus"][0]["semaphores"][0]["init_value"] = 2;
  CHECK(graph(json) == Lines{"0 waits", "0 waits"});
  CHECK_THAT(lower(json).notes.at(0), contains("threadblocks[1].ops[0] shares a semaphore"));

  json = plan({{pipeline(16, {}), pipeline(128, {op("ppkt", "i0", "S0")})}}, {}, "LL");
  CHECK(graph(json) == Lines{"0>1 0x400000 512/256", "0>1 0x400000 512/256 0c"});
  CHECK_THAT(lower(json).notes.at(0), contains("whole range"));
}

TEST_CASE("Reused scratch is 64 MiB, and a pipeline wraps within a chunk's part of it") {
  Json json = plan({{pipeline(8 << 20, {op("put", "i0", "S1")}), on("signal")}});
  json["reuse_resources"] = true;
  json["inplace"] = true;
  CHECK(graph(json, 96_MiB) == Lines{"0>1 0x7000000 8388608", "0>1 0x7800000 8388608 0c",
                                     "0>1 0x7000000 8388608 1c", "0>1 0xa000000 8/8 2c"});
  json["gpus"][0]["threadblocks"][0]["ops"][0] = op("put", "i0", "S3");
  CHECK_REFUSED("ops[0]: 24MiB at offset 48MiB do not fit GPU 1's scratch buffer of 64MiB",
                lower(json, 96_MiB));
}

TEST_CASE("The older schema finds peers through buffer pairs, and pairs channels across them") {
  const Json json = Json::parse(R"({"colletive": "allgather", "protocol": "LL", "inplace": false, "gpus": [
    {"id": 0, "inputChunks": 4, "outputChunks": 4, "scratchChunks": 2,
     "channels": [{"srcbuff": "i", "dstbuff": "s", "type": "sm", "connectedTo": [1]},
                  {"type": "nvls", "buff": "i", "rankGroups": []},
                  {"srcbuff": "i", "dstbuff": "o", "type": "sm", "connectedTo": [1]},
                  {"srcbuff": "i", "dstbuff": "o", "type": "proxy", "connectedTo": [1]}],
     "threadblocks": [{"id": 0,
       "channels": [{"src": "i", "dst": "s", "ctype": "sm", "cids": [0]},
                    {"src": "i", "dst": "o", "ctype": "sm", "cids": [0]},
                    {"src": "i", "dst": "o", "ctype": "proxy", "cids": [0]}],
       "ops": [
         {"name": "ppkt", "ctype": "sm", "cnt": 1, "srcs": [{"buff": "i", "off": 0}],
          "o_buff": {"src": "i", "dst": "s"}, "o_cids": [{"id": 0, "off": 1}]},
         {"name": "rrc", "ctype": "sm", "cnt": 2, "srcbuff": "i", "srcoff": 0, "dstbuff": "o", "dstoff": 0,
          "i_buff": {"src": "i", "dst": "o"}, "i_cids": [{"id": 0, "off": 2}]},
         {"name": "signal", "ctype": "sm", "cnt": 9, "o_buff": {"src": "i", "dst": "o"}, "o_cids": [{"id": 0, "off": 9}]},
         {"name": "pws", "ctype": "proxy", "cnt": 1, "srcs": [{"buff": "i", "off": 0}],
          "o_buff": {"src": "i", "dst": "o"}, "o_cids": [{"id": 0, "off": 1}]}]}]},
    {"id": 1, "inputChunks": 4, "outputChunks": 4, "scratchChunks": 2,
     "channels": [{"srcbuff": "o", "dstbuff": "i", "type": "memory", "connectedTo": [0, 0]}],
     "threadblocks": [{"id": 0, "channels": [{"src": "o", "dst": "i", "ctype": "memory", "cids": [1]}],
       "ops": [
         {"name": "cpkt", "ctype": "none", "cnt": 1, "srcbuff": "s", "srcoff": 1, "dstbuff": "o", "dstoff": 3},
         {"name": "barrier", "barrier_id": 0, "nthread_blocks": 1},
         {"name": "wait", "ctype": "memory", "i_buff": {"src": "o", "dst": "i"}, "i_cids": [{"id": 0, "off": 0}]}]}]}]})");
  CHECK(graph(json) == Lines{"0>1 0x400200 512/256", "1>1 0x300 256 0d", "0<1 0x200 512 0c",
                             "0>0 0x0 512 2c!", "1 waits 1c", "0>1 0x600000 8/8 3c", "1 waits 4c 5d",
                             "0>1 0x100 256 3c", "0>1 0x600008 8/8 7c!"});
  CHECK(parse(json.dump()).collective == "allgather");
  CHECK(parse(json.dump()).double_scratch);
  check_every_damage(json);
}

TEST_CASE("A plan's size must divide, and its own limits give only a note") {
  Json json = plan({{op("put", "i0", "O0")}});
  CHECK_REFUSED("p.json: a size of 1000B does not divide into the plan's 4 chunks, aligned to 16B; try 4KiB",
                lower(json, 1000_B));
  CHECK_REFUSED("to 1TiB", lower(json, 0_B));
  CHECK_REFUSED("to 1TiB", lower(json, 2048_GiB));
  json["max_message_size"] = 18446744073709551615U;
  CHECK(lower(json).notes.empty());
  json["min_message_size"] = 2048;
  CHECK_THAT(lower(json).notes.at(0), contains("at least 2KiB"));
  CHECK_REFUSED("no GPU has any input or output", mscclpp::to_workload({}));
  CHECK_REFUSED("ops[0].ops[0]: at this size the plan has more than",
                lower(plan({{pipeline(1, {on("signal")})}}), 1024_GiB));
}

TEST_CASE("A plan's deadlock is refused with what it waits for") {
  CHECK_REFUSED("p.json: gpus[0].threadblocks[0].ops[0]: deadlock: it waits for a signal from GPU 1",
                lower(plan({{on("wait"), on("signal")}}, {{on("wait"), on("signal")}})));
  CHECK_REFUSED("a signal from GPU 0", lower(plan({{port(on("signal"))}}, {{on("wait")}})));
  CHECK_REFUSED("threadblocks[1].ops[0]: deadlock: it waits for semaphore 0",
                lower(plan({{barrier(2)}, {semaphore("sem_acquire"), barrier(2)}})));
  CHECK_REFUSED("2 blocks to meet at barrier 0", lower(plan({{barrier(2)}})));
  CHECK_REFUSED("is for 3 block(s) here, but for 2 at gpus[0]", lower(plan({{barrier(2)}, {barrier(3)}})));
  CHECK_REFUSED("packets at scratch index 0",
                lower(plan({{op("ppkt", "i0", "S0")}}, {{op("upkt", "s0+2", "o0+2")}}, "LL")));
}

TEST_CASE("An in-switch operation reaches every GPU of its group, its own too") {
  const auto transfers = [](const std::string& name, bool loads) {
    const Json chunk = Json::array({{{"switch_channel_id", 0}, {"index", 1}, {"size", 1}}});
    const Workload workload = lower(plan({{{{"name", name},
                                            {"channel_type", "switch"},
                                            {"src_buff", loads ? chunk : operands("i0")},
                                            {"dst_buff", chunk}}}}))
                                  .workload;
    Lines lines;
    for (StepId step = 0; step < workload.size(); ++step) {
      if (workload.transfer(step)->in_switch()) {
        lines.push_back(line_of(*workload.transfer(step)));
      }
    }
    return lines;
  };
  CHECK(transfers("gstore", false) == Lines{"0>0 0x100 256", "0>1 0x100 256"});
  CHECK(transfers("glres", true) ==
        Lines{"0<0 0x100 256", "0<1 0x100 256", "0>0 0x100 256", "0>1 0x100 256"});
}

TEST_CASE("An operation that is not modelled or is ill-formed is refused with its place") {
  const auto refused = [](const Json& operation) {
    return refusal([&] { static_cast<void>(lower(plan({}, {{{{"name", "nop"}}, operation}}))); });
  };
  CHECK_THAT(refused(op("gstore", "i0", "O0")),
             contains("p.json: gpus[1].threadblocks[0].ops[1]: destination 0 must be on a switch channel"));
  CHECK_THAT(refused(op("rrcs", "i0", "o0")), contains("'rrcs' is not known"));
  CHECK_THAT(refused(pipeline(16, {pipeline(16, {})})), contains("ops[1].ops[0]: a pipeline within"));
  CHECK_THAT(refused(pipeline(0, {})), contains("unit_size: must be a whole number from 1"));
  CHECK_THAT(refused(op("put", "i0", "")), contains("has no destination"));
  CHECK_THAT(refused(op("put", "i0", "o0")), contains("destination 0 must be remote"));
  CHECK_THAT(refused(op("copy", "I0", "o0")), contains("source 0 must be local"));
  CHECK_THAT(refused(op("copy", "i0", "o0 o1")), contains("takes 1 destination(s), not 2"));
  CHECK_THAT(refused(op("ppkt", "i0", "O0")), contains("must be in scratch"));
  CHECK_THAT(refused(op("ppkt", "i0", "S2")), contains("do not fit GPU 0's scratch buffer of 1KiB"));
  CHECK_THAT(refused(op("pws", "i0", "O0")), contains("needs a port channel"));
  CHECK_THAT(refused(port(op("get", "O0", "o0"))), contains("can only put"));
  CHECK_THAT(refused(port(op("put", "i0 i1", "O0 O1"))), contains("each destination needs a port channel"));
  CHECK_THAT(refused(op("put", "i0", "O3+2")),
             contains("ops[1]: 2 chunk(s) from index 3 do not fit GPU 0's output"));
  CHECK_THAT(refused(op("put", "i4", "O0")), contains("do not fit GPU 1's input"));
  CHECK_THAT(refused(on("wait", 2)), contains("ops[1].channel_ids[0]: 2 is out of range"));
}

TEST_CASE("A damaged plan is refused with its place") {
  const Json good = plan({{op("put", "i0", "O0"), semaphore("sem_release"), barrier(1),
                           pipeline(128, {port(op("pwsf", "i0", "S0"))})}});
  const auto with = [&](const std::string& pointer, const Json& value) {
    Json json = good;
    json[Json::json_pointer(pointer)] = value;
    return lower(json);
  };
  const std::string ops = "/gpus/0/threadblocks/0/ops/";
  CHECK_REFUSED("p.json: protocol: 'LL128' is not one of", with("/protocol", "LL128"));
  CHECK_REFUSED("inplace: must be true or false, not '1'", with("/inplace", 1));
  CHECK_REFUSED("gpus: a plan has from 2", with("/gpus", Json::array()));
  CHECK_REFUSED("gpus[1]: must be an object", with("/gpus/1", 3));
  CHECK_REFUSED("gpus[1]: id is missing", with("/gpus/1", Json::object()));
  CHECK_REFUSED("gpus[1].id: is 0", with("/gpus/1/id", 0));
  CHECK_REFUSED("scratch_chunks: must be a whole number", with("/gpus/0/scratch_chunks", 1 << 30));
  CHECK_REFUSED("connected_to[0]: 2 is not one of the other", with("/gpus/0/channels/0/connected_to/0", 2));
  CHECK_REFUSED("rank: 0 is not one of the other", with("/gpus/0/remote_buffers/0/rank", 0));
  CHECK_REFUSED("buffer_id: 3 is out of range", with(ops + "0/dst_buff/0/buffer_id", 3));
  CHECK_REFUSED("type: the buffer 'x'", with(ops + "0/src_buff/0/type", "x"));
  CHECK_REFUSED("GPU 0 is twice in one group", with("/gpus/0/channels/1/rank_groups/0/ranks/1", 0));
  CHECK_REFUSED("must not be on a switch channel", with(ops + "0/src_buff/0/switch_channel_id", 0));
  CHECK_REFUSED("semaphore_ids[0]: 1 is out of range", with(ops + "1/semaphore_ids/0", 1));
  CHECK_REFUSED("p.json: parse error", parse(good.dump().substr(0, 100)));
  CHECK_REFUSED("p.json: must be an object", parse("[]"));
  check_every_damage(good);
}

TEST_CASE("A plan is told from other JSON by its list of GPUs") {
  CHECK(mscclpp::is_plan(plan({})));
  CHECK_FALSE(mscclpp::is_plan(Json::parse(R"({"gpus": 8})")));
  CHECK_FALSE(mscclpp::is_plan(Json::parse(R"(["gpus"])")));
  CHECK(parse("\xEF\xBB\xBF// a comment\n" + plan({}).dump()).name == "test");
}

}  // namespace
