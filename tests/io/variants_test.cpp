// Every kind of file, in every way that people save it.
#include <cctype>

#include "fuzz/targets.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
using Row = std::vector<std::string>;
using Rows = std::vector<Row>;
using Files = std::vector<std::pair<std::string, std::string>>;

std::string saved(const Rows& rows, const std::string& delimiter = ",", const std::string& quote = "") {
  std::string text;
  for (const Row& row : rows) {
    text.append(quote).append(detail::join(row, std::string(quote).append(delimiter).append(quote)));
    text.append(quote).append("\n");
  }
  return text;
}

Files encodings(const std::string& text) {
  std::string crlf;
  std::string little = "\xff\xfe";
  std::string big = "\xfe\xff";
  std::string hex;
  for (const char c : text) {
    crlf += c == '\n' ? std::string("\r\n") : std::string{c};
    little += {c, '\0'};
    big += {'\0', c};
    const bool in_hex =
        hex.find_last_not_of("0123456789ABCDEF") == hex.rfind("0X") + 1 && hex.rfind("0X") < hex.size();
    hex += in_hex || (c == 'x' && hex.ends_with('0')) ? static_cast<char>(std::toupper(c)) : c;
  }
  return {{"byte-order mark", "\xef\xbb\xbf" + text},
          {"CRLF", crlf},
          {"UTF-16LE", little},
          {"UTF-16BE", big},
          {"upper-case hex", hex},
          {"no last line ending", text.substr(0, text.size() - 1)}};
}

Files layouts(const Rows& rows) {
  Files files = encodings(saved(rows));
  const Rows rest(rows.begin() + 1, rows.end());
  files.insert(files.end(),
               {{"semicolons", saved(rows, ";")},
                {"tabs", saved(rows, "\t")},
                {"spaces", saved(rows, "  ")},
                {"padding", saved(rows, " , ")},
                {"quotes", saved(rows, ",", "\"")},
                {"title", "Results of the third run\n" + saved(rows)},
                {"comments", "# one\n" + saved({rows[0]}) + "// two\n" + saved(rest) + "# three\n"},
                {"empty rows", "\n" + saved({rows[0]}) + ",,\n\n" + saved(rest) + "\n"}});
  return files;
}

Files with_header(const Rows& rows) {
  Files files = layouts(rows);
  Rows upper = rows;
  Rows reversed = rows;
  Rows extra = rows;
  for (std::string& name : upper[0]) {
    std::ranges::transform(name, name.begin(), [](char c) { return static_cast<char>(std::toupper(c)); });
  }
  for (std::size_t row = 0; row < rows.size(); ++row) {
    std::ranges::reverse(reversed[row]);
    extra[row].insert(extra[row].begin() + 1, row == 0 ? "remark" : "\"a, b\"");
  }
  files.insert(
      files.end(),
      {{"upper case", saved(upper)}, {"other order", saved(reversed)}, {"extra column", saved(extra)}});
  return files;
}

template <class Read, class Expected>
void check_all(const Files& files, Read read, const Expected& expected) {
  for (const auto& [name, text] : files) {
    INFO(name);
    CHECK((fuzz::read_with(read, text) == expected));
  }
}

TEST_CASE("Variants of a trace") {
  check_all(
      with_header({{"cycle", "npa", "station"}, {"9", "0xab", "1"}, {"5", "32", "0"}, {"9", "0xc", "1"}}),
      [](std::istream& stream, const std::string& name) {
        std::vector<Request> requests;
        for (const Arrival& arrival : TraceReader(stream, name, {})) {
          requests.push_back(arrival.request);
        }
        return requests;
      },
      std::vector<Request>{{1, 32_npa, 5_cycles, 0}, {0, 0xab_npa, 9_cycles, 1}, {2, 0xc_npa, 9_cycles, 1}});
}

TEST_CASE("Semicolons may come with decimal commas") {
  CHECK(support::read_trace("npa;time_ns\n0;10,5\n").at(0).request.arrival == 11_cycles);
}

TEST_CASE("Variants of a transfer table") {
  check_all(
      with_header({{"src", "dst", "npa", "bytes"}, {"0", "4", "0xab00", "1KiB"}}),
      [](std::istream& stream, const std::string& name) {
        return *read_transfer_table(stream, name).workload.transfer(0);
      },
      Transfer{0, 4, 0xab00_npa, 1_KiB});
}

TEST_CASE("Variants of a matrix") {
  const TrafficMatrix expected = {{0_B, 171_B, 2_B}, {3_B, 0_B, 4_B}, {5_B, 6_B, 0_B}};
  check_all(layouts({{"0", "0xab", "2"}, {"3", "0", "4"}, {"5", "6", "0"}}), read_traffic_matrix, expected);
  check_all(
      layouts({{"from", "a", "b", "c"}, {"a", "0", "0xab", "2"}, {"b", "3", "0", "4"}, {"c", "5", "6", "0"}}),
      read_traffic_matrix, expected);
}

TEST_CASE("Variants of routing") {
  const auto loads = [](std::istream& stream, const std::string& name) {
    return read_expert_routing(stream, name).loads;
  };
  const std::vector<std::vector<double>> expected = {{10, 4}};
  check_all(with_header({{"layer", "expert", "tokens"}, {"0", "1", "4"}, {"0", "0", "0xa"}}), loads,
            expected);
  check_all(encodings("// counts\n{\"logical_count\": /* one layer */\n[[10, 4]]}\n"), loads, expected);
  check_all(
      layouts({{"3", "0xa"}, {"1", "2"}}),
      [](std::istream& stream, const std::string& name) { return read_expert_routing(stream, name).choices; },
      std::vector<ExpertId>{3, 10, 1, 2});
}

TEST_CASE("Variants of prompts") {
  check_all(with_header({{"timestamp", "contexttokens", "generatedtokens"},
                         {"2024-03-01T00:00:01", "5", "6"},
                         {"2024-03-01T00:00:00", "7", "8"}}),
            fuzz::prompts_in, std::vector<Prompt>{{0_ps, 7, 8}, {1000_ms, 5, 6}});
}

TEST_CASE("Variants of settings") {
  check_all(
      encodings(
          "// mine\n{\"mmu\": {\"map\": \"0xa00000:0xe00000:2MiB\"}, /* small */\n\"l2\": {\"entries\": "
          "\"32\"}}\n"),
      [](std::istream& stream, const std::string& name) { return read_config(stream, name); },
      support::settings({"mmu.map=10485760:14680064:2MiB", "l2.entries=32"}));
}

TEST_CASE("What is ambiguous or damaged is refused with its cause and line") {
  const std::vector<std::array<std::string, 3>> cases = {
      {"transfers", "src,dst,npa,bytes\n0,1,ff00,1\n", ":2: npa: 'ff00' is not a decimal number; hex needs"},
      {"transfers", "src,dst,npa,bytes\n0,1,1.23E+15,1\n", ":2: npa: '1.23E+15' has lost digits"},
      {"transfers", "src,dst,npa,bytes\n0,1,0,1\n0,1,", ":3: the row has 3 fields"},
      {"transfers", "src,dst,npa,bytes\n0,1,00200000,1\n", ":2: npa: '00200000' begins with a zero"},
      {"trace", "00000000\n00000008\n00200000\n0\n", ":3: npa: '00200000' begins with a zero"},
      {"trace", "npa;time_ns\n0;1,500\n", ":2: time_ns: '1,500' is ambiguous"},
      {"matrix", "0,1\nff00,0\n", ":2: to rank 0: 'ff00'"},
      {"routing", "layer,expert,tokens\n0,0,1f\n", ":2: tokens: '1f' is not a decimal number; hex needs"},
      {"routing", "layer,expert,tokens\n0,0,1.23E+15\n", ":2: tokens: '1.23E+15' has lost digits"},
      {"routing", "layer,expert,tokens,Tokens\n", ":1: the column tokens appears twice"},
      {"routing", "{\"token_scores\": {\"0\": {\n\"0\": 1,\n\"0\": 2}}}",
       "line 3: the key '0' appears twice"},
      {"routing", "{\"logical_count\":\n[[1, 2", "at line 2"},
      {"settings", "{\"l1\": {\n\"mshrs\": 1,\n\"mshrs\": 2}}", "line 3: the key 'mshrs' appears twice"},
      {"settings", R"({"mmu": {"map": "a00000:0:2MiB"}})",
       "mmu.map: 'a00000' is not a decimal number; hex needs"},
      {"settings", R"({"mmu": {"map": "1.23E+15:0:2MiB"}})", "mmu.map: '1.23E+15' has lost digits"}};
  for (const auto& [reader, text, cause] : cases) {
    CHECK_THAT(fuzz::try_on(fuzz::targets.at(reader), text), contains(cause));
  }
}

TEST_CASE("A table that may be cut off within its last value gets a note") {
  const auto notes = [](const std::string& text) {
    std::istringstream stream(text);
    return read_transfer_table(stream, "w.csv").notes;
  };
  CHECK(notes("src,dst,npa,bytes\n0,1,0,1024\n").empty());
  CHECK(notes("src,dst,npa,bytes\r0,1,0,1024\r# end").empty());
  CHECK_THAT(notes("src,dst,npa,bytes\n0,1,0,10").at(0),
             contains("w.csv:2: the last row has no line ending"));
}

TEST_CASE("A JSON object has a limit on its keys, and a list none on its objects") {
  std::string keys = "{\"0\": 0";
  std::string objects = "[{}";
  for (int count = 1; count <= 65536; ++count) {
    keys += fmt::format(",\"{}\": 0", count);
    objects += ",{}";
  }
  CHECK_REFUSED("line 1: an object has more than 16384 keys", detail::parse_json(keys + "}"));
  CHECK(detail::parse_json(objects + "]").size() == 65537);
}

TEST_CASE("Every fuzz target reads its seeds") {
  for (const auto& [name, target] : fuzz::targets) {
    for (const auto& seed : std::filesystem::directory_iterator(RATSIM_TESTS "/fuzz/seeds/" + name)) {
      INFO(seed.path());
      std::ifstream bytes = open_input(seed.path());
      CHECK(fuzz::try_on(target, std::string(std::istreambuf_iterator<char>(bytes), {})).empty());
    }
  }
}

}  // namespace
