#include <sstream>

#include "ratsim/core/detail/random.hpp"
#include "ratsim/io/detail/trace/text_trace.hpp"
#include "support/catch.hpp"

namespace {

using namespace ratsim;

/// Every row with its line, and then the refusal.
std::string trace_transcript(const std::string& text, bool short_cut, std::size_t& tidy_rows) {
  std::string transcript;
  const std::string end = refusal([&] {
    std::istringstream stream(text);
    detail::TextTrace trace(stream, "t.csv");
    for (detail::TraceRow row;;) {
      if (short_cut && trace.next_if_tidy(row)) {
        ++tidy_rows;
      } else if (!trace.next_in_general(row)) {
        return;
      }
      for (const std::uint64_t value : row.values) {
        transcript.append(std::to_string(value)).append(" ");
      }
      transcript.append(std::to_string(trace.place())).append("\n");
    }
  });
  return transcript + end;
}

/// Mostly tidy, with cells and endings at the edges of what the short cut takes.
std::string nearly_tidy_trace(detail::Random& random) {
  const auto one_of = [&](std::string_view choices) {
    const std::vector<std::string_view> words = detail::split(choices, "~");
    return std::string(words[random.below(words.size())]);
  };
  const auto odd_cell = [&] {
    return one_of(
        "0x~0X1f~0xg~1f~0x00000000000000001~0xffffffffffffffff~0x10000000000000000~9999999999999999999~1023~"
        "18446744073709551615~18446744073709551616~1152921504606846976~1152921504606846977~1024~65535~65536~"
        "4294967296~999999999999999.999~9999999999999999~18446744073709552~1.~.5~1.0~1.2345~1e3~-1~+1~1KiB~"
        "007~010~stor~stores~Total~RD~WRITES~Load~w~#~#N/A~//~\"7\"~\"a\nb\"~\"~a b~\xc3\xa9");
  };
  const char delimiter = ",;\t| "[random.below(5)];
  std::vector<std::string> columns = {"station", "src", "dst", "op", one_of("bytes~size_kib"),
                                      "tenant",  "note"};
  columns.push_back(one_of("cycle~time_ns~time_us~time_ps"));
  const std::size_t others = random.below(columns.size() + 1);
  for (std::size_t at = 0; at < others; ++at) {
    random.draw(columns, at);
  }
  columns.resize(others);
  columns.insert(columns.begin() + static_cast<std::ptrdiff_t>(random.below(others + 1)),
                 one_of("npa~npa_hex"));

  std::string text = random.below(8) == 0 ? "" : detail::join(columns, {&delimiter, 1}) + "\n";
  for (int row = 0; row < 6; ++row) {
    for (const std::string& column : columns) {
      const std::string_view usual = column.starts_with("time") ? "7~0.5~12.25~3.125" : "0~7~1000~0x3fF";
      const std::string cell = one_of(column == "op" ? "store~load~atomic~translate~READ~W~LD" : usual);
      text.append(random.below(25) == 0 ? odd_cell() : cell) += delimiter;
    }
    text.pop_back();
    text += random.below(4) == 0 ? "\r\n" : "\n";
    if (random.below(6) == 0) {
      text.insert(text.size() - random.below(std::min<std::size_t>(text.size(), 12)), 1,
                  " \t\r\n,;|\"#"[random.below(9)]);
    }
  }
  return text;
}

TEST_CASE("The short cut for tidy rows gives the general reader's rows, lines and refusals") {
  detail::Random random(1);
  std::size_t tidy_rows = 0;
  for (int round = 0; round < 2000; ++round) {
    const std::string text = nearly_tidy_trace(random);
    INFO(text);
    REQUIRE(trace_transcript(text, true, tidy_rows) == trace_transcript(text, false, tidy_rows));
  }
  CHECK(tidy_rows > 2000);
}

TEST_CASE("The short cut takes every tidy row that more text follows") {
  std::size_t tidy_rows = 0;
  trace_transcript("time_ns,npa,op,note\n1.5,0xA,load,x\r\n2, 7, translate, y\n3,8,store,z\n", true,
                   tidy_rows);
  CHECK(tidy_rows == 2);
}

TEST_CASE("The short cut agrees wherever the end of a block falls in a row") {
  for (std::size_t shift = 0; shift < 12; ++shift) {
    const std::string text = "npa,cycle\n#" + std::string(65510 + shift, '-') + "\n0x12,345\r\n6,7\r\n8,9\nx";
    std::size_t tidy_rows = 0;
    CHECK(trace_transcript(text, true, tidy_rows) == trace_transcript(text, false, tidy_rows));
  }
}

}  // namespace
