#include <fmt/format.h>

#include <random>
#include <sstream>

#include "ratsim/io/chakra_et.hpp"
#include "support/catch.hpp"
#include "support/chakra_traces.hpp"
#include "support/scratch.hpp"

namespace {

using namespace chakra_tests;
namespace {

TEST_CASE("A gzip stream unpacks each member, and passes other bytes through") {
  std::string noise(300'000, '\0');
  std::ranges::generate(noise, [random = std::mt19937(1)]() mutable { return static_cast<char>(random()); });
  for (const std::string& bytes : {""s, "\x1f"s, "plain"s, noise, std::string(1U << 18U, 'a')}) {
    CHECK((unpacked(bytes) == bytes));
    CHECK((unpacked(gzipped(bytes)) == bytes));
  }
  CHECK(unpacked(gzipped("one") + gzipped("") + gzipped("two") + std::string(70'000, '\0')) == "onetwo");
}

TEST_CASE("A gzip stream refuses data that is cut off or damaged") {
  std::string packed = gzipped("some text");
  for (std::size_t length = 2; length < packed.size(); ++length) {
    CHECK_REFUSED("t.gz: the gzip data is cut off", unpacked(packed.substr(0, length)));
    CHECK_REFUSED("t.gz: the gzip data is cut off", unpacked(packed + packed.substr(0, length - 1)));
  }
  CHECK_REFUSED("t.gz: the gzip data is damaged", unpacked(packed + "rubbish"));
  ++packed[packed.size() - 6];
  CHECK_REFUSED("t.gz: the gzip data is damaged", unpacked(packed));
}

TEST_CASE("A Chakra attribute may be of any integer kind, or have no value") {
  const auto tag = [](const std::string& value) {
    return parse(file_of({node(0, NodeType::send) + raw_attribute("comm_tag", value)})).nodes.at(0).tag;
  };
  for (const std::uint32_t field : {7U, 9U, 11U, 13U}) {
    CHECK(tag(number_field(field, 300)) == 300);
  }
  CHECK(tag(number_field(7, -2)) == -2);
  CHECK(tag(number_field(15, 3)) == -2);
  CHECK(tag(number_field(17, 4)) == 2);
  CHECK(tag(message([](pbf_writer& out) { out.add_fixed32(19, 5); })) == 5);
  CHECK(tag(message([](pbf_writer& out) { out.add_fixed64(21, 6); })) == 6);
  CHECK(tag(message([](pbf_writer& out) { out.add_sfixed32(23, -7); })) == -7);
  CHECK(tag(message([](pbf_writer& out) { out.add_sfixed64(25, -8); })) == -8);
  CHECK(tag(text_field(2, "only a doc string")) == 0);
  CHECK_REFUSED("t.et: node 0: comm_tag is not an integer", tag(text_field(29, "5")));
  CHECK(parse(file_of({compute(1, 1) + raw_attribute("is_cpu_op", number_field(7, 1))})).nodes.at(0).on_host);
}

TEST_CASE("A Chakra node waits for its data dependencies, wherever they are in the file") {
  const std::string unpacked_twice = number_field(5, 0) + number_field(5, 0);
  CHECK(steps(lower({{compute(5, 2) + unpacked_twice + text_field(40, "unknown"), compute(0, 3)}, {}})) ==
        Lines{"0: 3us", "0: 2us 0"});
}

TEST_CASE("A damaged Chakra file is refused with its cause") {
  const std::string good = file_of({compute(1, 1), compute(2, 1)});
  CHECK(parse(gzipped(good)).nodes.size() == 2);
  CHECK_REFUSED("t.et: is empty", parse(""));
  CHECK_REFUSED("t.et: record 3 is cut off", parse(good.substr(0, good.size() - 1)));
  CHECK_REFUSED("record 4 is cut off", parse(good + "\x80"));
  CHECK_REFUSED("record 4 is damaged", parse(good + record("\x12\x7f")));
  CHECK_REFUSED("record 4 is empty", parse(good + '\0'));
  CHECK_REFUSED("record 4 has a damaged length", parse(good + std::string(12, '\xff')));
  CHECK_REFUSED("record 4 is larger than 64MiB", parse(good + "\xff\xff\xff\xff\x7f"));
  CHECK_REFUSED("not a Chakra trace", parse("src,dst,npa,bytes\n0,1,0x0,1MiB\n"));
  CHECK_REFUSED("schema of 2023", parse(file_of_2023()));
  CHECK_REFUSED("node 0 'odd': node type 8 is unknown",
                parse(file_of({text_field(2, "odd") + number_field(3, 8)})));
  CHECK_REFUSED("node 1: a duration of", parse(file_of({compute(1, -1)})));
  CHECK_REFUSED("comm_size is -4", parse(file_of({send_to(1, 1, -4)})));
  CHECK_REFUSED("comm_dst is -1", parse(file_of({send_to(1, -1, 4)})));
  CHECK_REFUSED("comm_type is 10",
                parse(file_of({node(1, NodeType::collective) + attribute("comm_type", 10)})));

  const auto limited = [&](const chakra::detail::Limits& limits) {
    std::istringstream stream(gzipped(good));
    Bytes held;
    return chakra::detail::RankReader(stream, "t.et", limits, held).read();
  };
  CHECK_REFUSED("t.et: holds more than 16B", limited({.file = 16_B}));
  CHECK_REFUSED("t.et: the trace needs more than 16B", limited({.memory = 16_B}));
}

TEST_CASE("A Chakra trace with any one byte changed runs or is refused") {
  const std::string good =
      file_of({groups_node(R"([{"pg_name":"1","ranks":[0,1]}])"), compute(1, 2),
               call(2, CommType::all_gather, 8, {1}) + in_group("1"), send_to(3, 1, 8, {2})});
  const chakra::Rank peer =
      parse(file_of({call(2, CommType::all_gather, 8) + in_group("1"), receive_from(3, 0, 8)}));
  for (std::size_t at = 0; at < good.size(); ++at) {
    for (const int flip : {1, 2, 0x80}) {
      std::string bytes = good;
      bytes[at] = static_cast<char>(bytes[at] ^ flip);
      CHECK_NOTHROW(chakra::is_trace(bytes));
      CHECK_NOTHROW(
          refusal([&] { static_cast<void>(chakra::to_workload(chakra::trace_of({parse(bytes), peer}))); }));
    }
  }
}

TEST_CASE("A Chakra trace is told from text by its first bytes") {
  CHECK(chakra::is_trace(file_of({})));
  CHECK(chakra::is_trace(file_of({compute(1, 1)}, "")));
  CHECK(chakra::is_trace(file_of({}, text_field(1, "0.0.4") + schema("1.0.1"))));
  CHECK(chakra::is_trace(file_of({}, schema(std::string(30'000, 'x'))).substr(0, 4096)));
  CHECK(chakra::is_trace(file_of_2023()));
  for (const std::string& text :
       {""s, "\n\n\n\n"s, "npa\n0x0\n"s, "<algo/>"s, "\"\n " + std::string(32, '1')}) {
    std::string little;
    std::string big;
    for (const char c : text) {
      little += {c, '\0'};
      big += {'\0', c};
    }
    for (const std::string& bytes :
         {text, "\xef\xbb\xbf" + text, little, big, "\xff\xfe" + little, "\xfe\xff" + big,
          "\xff\xfe" + little + "\x12\x04", "\xfe\xff" + big + "\x04\x12"}) {
      CHECK_FALSE(chakra::is_trace(bytes));
    }
  }
}

TEST_CASE("A Chakra set is found from a file, its prefix or its folder") {
  const support::Scratch scratch;
  const std::filesystem::path& folder = scratch.path();
  Paths files;
  for (int rank = 0; rank < 11; ++rank) {
    files.push_back(
        put(folder / fmt::format("a.b.{}.et{}", rank, rank == 3 ? ".gz" : ""), gzipped(file_of({}))));
  }
  CHECK(chakra::files_of(files[3]) == files);
  CHECK(chakra::files_of(folder / "a.b") == files);
  CHECK(chakra::files_of(folder) == files);
  CHECK(chakra::files_of(put(folder / "lone.et")) == Paths{folder / "lone.et"});
  CHECK_FALSE(chakra::groups_file_of(folder).has_value());
  put(folder / "a.b.json", R"({"1": [4, 2]})");
  CHECK((chakra::groups_file_of(files[10]) == folder / "a.b.json"));
  CHECK(chakra::read(folder).ranks.size() == 11);
  CHECK(chakra::read(folder).groups.at("1").ranks == Group{4, 2});
  CHECK(chakra::read(folder, put(folder / "other.json", R"({"1": [7]})")).groups.at("1").ranks == Group{7});

  CHECK_REFUSED("neither a file nor the prefix", chakra::files_of(folder / "a"));
  CHECK_REFUSED("has no file named", chakra::files_of(put(folder / "sub" / "x").parent_path()));
  put(folder / "c.1.et");
  CHECK_REFUSED("missing ranks: there is no file for 0, 2 to 4", chakra::files_of(put(folder / "c.5.et")));
  CHECK_REFUSED("2 traces, such as 'a.b' and 'c'", chakra::files_of(folder));
  CHECK_REFUSED("rank 3 has a second file", chakra::files_of(put(folder / "a.b.3.et")));
}

TEST_CASE("A GPU runs one Chakra compute node at a time, and its host one too") {
  CHECK(steps(lower({{compute(1, 5), compute(2, 1) + on_host(), compute(3, 7), compute(4, 2) + on_host()},
                     {}})) == Lines{"0: 5us", "0: 1us", "0: 2us 1", "0: 7us 0"});
  // Of the nodes that are ready, the first in the file goes next.
  CHECK(steps(lower({{compute(1, 5), compute(2, 6, {1}), compute(3, 7)}, {}})) ==
        Lines{"0: 5us", "0: 6us 0", "0: 7us 1"});
}

TEST_CASE("The order of Chakra compute nodes makes no deadlock where the file's would") {
  CHECK(steps(lower({{receive_from(1, 1, 8), compute(2, 5, {1}), compute(3, 7), send_to(4, 1, 8, {3})},
                     {receive_from(1, 0, 8), send_to(2, 0, 8, {1})}})) ==
        Lines{"0: 7us", "0>1 8B 0", "1: 0us 1d!", "1>0 8B 2", "0: 0us 3d!", "0: 5us 4 0"});
}

TEST_CASE("A Chakra compute node without a duration is timed by its operations") {
  const std::string operations = attribute("num_ops", 4'000'000'000);
  const std::vector<Lines> ranks{{compute(1, 0) + operations, compute(2, 9) + operations, compute(3, 0)}, {}};
  CHECK(steps(lower(ranks)) == Lines{"0: 4us", "0: 9us 0", "0: 0us 1"});
  CHECK(steps(lower(ranks, {.operations_per_second = 500'000'000'000'000})).at(0) == "0: 8us");
  CHECK_THAT(notes(lower(ranks)),
             contains("1 compute node(s) have no duration, and are timed at an assumed 1000 "));
  CHECK_THAT(notes(lower(ranks)), contains("1 compute node(s) have neither"));
  CHECK_REFUSED("above zero", lower(ranks, {.operations_per_second = 0}));
  CHECK_REFUSED("t.0.et: node 2: a time of",
                lower({{compute(1, 1), compute(2, 0) + operations}, {}}, {.operations_per_second = 1}));
}

TEST_CASE("Chakra nodes that move no data keep their place in the graph, with a note") {
  const Imported imported =
      lower({{node(1, NodeType::collective) + on_host() + number_field(7, 3), node(2, NodeType::invalid, {1}),
              node(3, NodeType::memory_load, {2}) + number_field(7, 4), compute(4, 5, {3})},
             {}});
  CHECK(steps(imported) == Lines{"0: 3us", "0: 0us 0!", "0: 4us 1", "0: 5us 2"});
  CHECK_THAT(notes(imported),
             contains("1 host-side") && contains("1 memory") && contains("1 node(s) have no type"));
}

TEST_CASE("A Chakra collective's size is one rank's input") {
  for (const Algorithm algorithm : {Algorithm::all_pairs, Algorithm::ring}) {
    const auto moved = [&](CommType type) {
      return lower({{call(0, type, 400)}}, {.mirror = 4, .algorithm = algorithm}).workload.bytes();
    };
    CHECK(moved(CommType::all_to_all) == 12 * 100_B);
    CHECK(moved(CommType::reduce_scatter) == 12 * 100_B);
    CHECK(moved(CommType::all_reduce) == 24 * 100_B);
    CHECK(moved(CommType::all_gather) == 12 * 400_B);
    CHECK(moved(CommType::broadcast) == 3 * 400_B);
  }
}

TEST_CASE("A Chakra broadcast comes from its group's first rank, between each member's own nodes") {
  const auto rank = [](std::int64_t time) {
    return Lines{compute(1, time), call(2, CommType::broadcast, 64, {1}) + in_group("7"), compute(3, 9, {2})};
  };
  const Imported imported = lower({rank(1), rank(2)}, {.tenant = 3}, R"({"7": [1, 0]})");
  CHECK(steps(imported) ==
        Lines{"0: 1us", "1: 2us", "1>0 64B 1", "1: 0us 2!", "0: 0us 2d! 0!", "0: 9us 4 0", "1: 9us 3 1"});
  CHECK(imported.workload.transfer(2)->tenant == 3);
}

TEST_CASE("A Chakra barrier joins its members") {
  const std::string barrier = attribute("comm_type", 9);
  CHECK(steps(lower({{node(1, NodeType::collective) + barrier, compute(2, 3, {1})},
                     {compute(1, 5), node(2, NodeType::collective, {1}) + barrier + in_group("0")}})) ==
        Lines{"1: 5us", "0: 0us", "1: 0us 0", "0: 0us 1! 2!", "0: 3us 3"});
}

TEST_CASE("Chakra sends pair with receives in order, for each tag") {
  const std::string tagged = attribute("comm_tag", 1);
  CHECK(steps(lower(
            {{send_to(1, 1, 10) + attribute("comm_type", 5), send_to(2, 1, 20) + tagged, send_to(3, 1, 30)},
             {receive_from(1, 0, 20) + tagged + attribute("comm_type", 6), receive_from(2, 0, 10, {1}),
              receive_from(3, 0, 30, {2})}})) ==
        Lines{"0>1 10B", "0>1 20B 0", "1: 0us 1d!", "1: 0us 2! 0d!", "0>1 30B 1", "1: 0us 3! 4d!"});
  // A call counts after those that it depends on.
  CHECK(steps(lower({{send_to(2, 1, 20, {1}), send_to(1, 1, 10)},
                     {receive_from(1, 0, 10), receive_from(2, 0, 20)}})) ==
        Lines{"0>1 10B", "1: 0us 0d!", "0>1 20B 0", "1: 0us 2d!"});
}

TEST_CASE("Chakra buffers are reused or fresh") {
  constexpr std::int64_t large = 3 << 20;
  const Lines calls{call(1, CommType::broadcast, 8), call(2, CommType::reduce_scatter, large, {1})};
  const std::vector<Lines> ranks{{calls[0], calls[1], send_to(3, 1, 8, {2}), send_to(4, 1, large, {3}),
                                  call(5, CommType::broadcast, 8, {4}) + in_group("1")},
                                 {calls[0], calls[1], receive_from(3, 0, 8), receive_from(4, 0, large),
                                  call(5, CommType::broadcast, 8) + in_group("1")}};
  const std::string groups = R"({"1": [0, 1]})";
  // The reduce-scatter takes two pages of output and two of scratch.
  CHECK(stores(lower(ranks, {}, groups)) ==
        Lines{"0>1 p0", "0>1 p2", "1>0 p2", "0>1 p4", "0>1 p4", "0>1 p6"});
  CHECK(stores(lower(ranks, {.fresh_buffers = true}, groups)) ==
        Lines{"0>1 p0", "0>1 p3", "1>0 p3", "0>1 p5", "0>1 p6", "0>1 p8"});
  CHECK(stores(lower(
            {{send_to(1, 2, 8)}, {send_to(1, 2, 8)}, {receive_from(1, 0, 8), receive_from(2, 1, 8)}})) ==
        Lines{"0>2 p0", "1>2 p1"});
}

TEST_CASE("Chakra groups come from a file, or else from a metadata node") {
  const auto rank = [](const std::string& ranks) {
    return Lines{groups_node(R"([{"pg_name": "1", "ranks": )" + ranks + "}]"),
                 call(1, CommType::broadcast, 8) + in_group("1")};
  };
  CHECK(stores(lower({rank("[2, 0]"), {}, rank("[2, 0]")})) == Lines{"2>0 p0"});
  CHECK(stores(lower({rank("[]"), rank("[]")})) == Lines{"0>1 p0"});
  CHECK(stores(lower({rank("[0]"), rank("[1]")}, {}, R"({"1": [1, 0]})")) == Lines{"1>0 p0"});
  CHECK_REFUSED("t.1.et: group '1' has other ranks in t.0.et", lower({rank("[0]"), rank("[1]")}));
  CHECK_REFUSED("t.1.et: node 1: rank 1 is not in group '1'", lower({rank("[0]"), rank("[0]")}));
  CHECK_REFUSED("t.0.et: node 99: group '1' is not a list of ranks", lower({rank("[-1]")}));
  CHECK_REFUSED("t.0.et: node 99: parse error", lower({rank("[")}));
  CHECK_REFUSED("objects with pg_name and ranks", lower({{groups_node(R"(["pg_name"])")}}));
  CHECK_REFUSED("node 1: group '1' is not defined", lower({{rank("[]")[1]}, {}}));
  CHECK_REFUSED("t.json: a groups file is one object", lower({{}, {}}, {}, "[0]"));
  CHECK_REFUSED("t.json: group '1': GPU 0 is twice", lower({{}, {}}, {}, R"({"1": [0, 0]})"));
  CHECK_REFUSED("t.json: group '1': missing ranks: it names rank 2", lower({{}, {}}, {}, R"({"1": [2]})"));
}

TEST_CASE("One Chakra rank runs only when mirrored") {
  const std::vector<Lines> one{{call(1, CommType::broadcast, 8) + in_group("1")}};
  CHECK(stores(lower(one, {.mirror = 4}, R"({"1": [0, 1]})")) == Lines{"0>1 p0", "2>3 p0"});
  CHECK(stores(lower(one, {.mirror = 4}, R"({"1": [0, 2]})")) == Lines{"0>2 p0", "1>3 p0"});
  CHECK_REFUSED("do not fill a mirror of 3 GPUs", lower(one, {.mirror = 3}, R"({"1": [0, 1]})"));
  CHECK_REFUSED("missing ranks: it names rank 4", lower(one, {.mirror = 4}, R"({"1": [0, 4]})"));
  CHECK_THAT(refusal([&] { lower(one); }), contains("t.0.et: missing ranks") && contains("--mirror"));
  CHECK_REFUSED("missing ranks", lower({}));
  CHECK_REFUSED("node 1: missing ranks", lower({{send_to(1, 1, 8)}}, {.mirror = 2}));
  CHECK_REFUSED("only a trace of one rank", lower({{}, {}}, {.mirror = 4}));
  CHECK_REFUSED("from 2 to", lower(one, {.mirror = 1}));
  Lines many;
  for (chakra::NodeId id = 0; id < 20; ++id) {
    many.push_back(call(id, CommType::all_reduce, 1 << 20));
  }
  CHECK_REFUSED("t.0.et: the workload would have about", lower({many}, {.mirror = 1024}));
  CHECK_REFUSED("on 1024 GPUs the trace has more than",
                lower({{compute(0, 1), compute(1, 1, Ids(300'000))}}, {.mirror = 1024}));
}

TEST_CASE("A Chakra graph that cannot run is refused with its file and node") {
  CHECK_REFUSED("t.1.et: node 4: duplicate id", lower({{}, {compute(4, 1), compute(4, 1)}}));
  CHECK_REFUSED("node 1: unknown dependency: the file has no node 9", lower({{compute(1, 1, {9})}, {}}));
  CHECK_REFUSED("node 1: cycle", lower({{compute(1, 1, {1})}, {}}));
  CHECK_REFUSED("node 3: cycle", lower({{compute(1, 1, {2}), compute(2, 1, {3}), compute(3, 1, {2})}, {}}));
  CHECK_REFUSED("t.0.et: node 1: deadlock: it waits for t.1.et: node 2",
                lower({{receive_from(1, 1, 8), send_to(2, 1, 8, {1})},
                       {receive_from(1, 0, 8), send_to(2, 0, 8, {1})}}));
  const auto both = [](const std::string& first, const std::string& second) {
    return Lines{call(1, CommType::all_reduce, 8) + in_group(first),
                 call(2, CommType::all_reduce, 8, {1}) + in_group(second)};
  };
  CHECK_REFUSED("t.0.et: node 1: deadlock: it waits for t.1.et: node 2",
                lower({both("0", "1"), both("1", "0")}, {}, R"({"1": [0, 1]})"));
}

TEST_CASE("Chakra calls that do not pair up are refused") {
  const std::string reduce = call(1, CommType::all_reduce, 8);
  CHECK_REFUSED("t.1.et: node 1: the members of a collective disagree: all-reduce of 9 bytes here",
                lower({{reduce}, {call(1, CommType::all_reduce, 9)}}));
  CHECK_REFUSED("all-gather of 8 bytes here, but all-reduce of 8 bytes in t.0.et: node 1",
                lower({{reduce}, {call(1, CommType::all_gather, 8)}}));
  CHECK_REFUSED("t.0.et: node 1: unmatched collective", lower({{reduce}, {}}));
  CHECK_REFUSED("'reduce' is not supported", lower({{call(1, CommType::reduce, 8)}, {}}));
  CHECK_REFUSED("'gather' is not", lower({{call(1, CommType::gather, 8)}, {}}));
  CHECK_REFUSED("'scatter' is not", lower({{call(1, CommType::scatter, 8)}, {}}));
  CHECK_REFUSED("'reduce-scatter-block' is not", lower({{call(1, CommType::reduce_scatter_block, 8)}, {}}));
  CHECK_REFUSED("comm_type is missing", lower({{node(1, NodeType::collective)}, {}}));
  CHECK_REFUSED("comm_size is missing",
                lower({{node(1, NodeType::collective) + attribute("comm_type", 0)}, {}}));
  CHECK_REFUSED("more than 1TiB", lower({{send_to(1, 1, std::int64_t{1} << 41)}, {}}));
  CHECK_REFUSED("t.0.et: node 1: unmatched send", lower({{send_to(1, 1, 8)}, {}}));
  CHECK_REFUSED("t.1.et: node 1: unmatched receive", lower({{}, {receive_from(1, 0, 8)}}));
  CHECK_REFUSED("it receives 9 bytes, but t.0.et: node 1 sends 8",
                lower({{send_to(1, 1, 8)}, {receive_from(1, 0, 9)}}));
  CHECK_REFUSED("missing ranks: its peer, rank 2, has no file", lower({{send_to(1, 2, 8)}, {}}));
  CHECK_REFUSED("comm_dst is missing", lower({{node(1, NodeType::send)}, {}}));
  CHECK_REFUSED("comm_src is 1, but", lower({{send_to(1, 1, 8) + attribute("comm_src", 1)}, {}}));
  CHECK_REFUSED(
      "counts chunks",
      lower({{node(1, NodeType::send) + attribute("comm_dst", 1) + attribute("msg_chunk_cnt", 1)}, {}}));
}

}  // namespace
}  // namespace
