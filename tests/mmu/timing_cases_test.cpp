#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "ratsim/io/config_json.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/input_file.hpp"
#include "support/catch.hpp"
#include "support/simulate.hpp"

namespace {

using namespace ratsim;
namespace fs = std::filesystem;

std::string contents(const fs::path& path) {
  std::ifstream stream = open_input(path);
  return detail::read_text(stream, path.string());
}

TEST_CASE("Every timing case matches to the cycle") {
  int cases = 0;
  for (const fs::directory_entry& entry : fs::directory_iterator(RATSIM_TESTS "/timing-cases")) {
    if (fs::path path = entry.path(); path.extension() == ".json") {
      INFO(path.stem());
      const Config config = read_config(path);
      std::string actual = "id,outcome,done\n";
      for (const Completion& c : support::translate(
               support::read_trace(contents(path.replace_extension(".csv")), config), config)) {
        actual += fmt::format("{},{},{}\n", c.request.id, to_string(c.outcome), c.done.count());
      }
      CHECK(actual == contents(path.replace_extension(".expected.csv")));
      ++cases;
    }
  }
  CHECK(cases == 12);
}

}  // namespace
