#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "ratsim/core/config.hpp"
#include "ratsim/workload/workload.hpp"

namespace ratsim {

class OptionReader;
struct ExpertRouting;
struct Model;
struct Prompt;
struct PromptOptions;

/// Reads the files that generators' options name.
class Recordings {
 public:
  [[nodiscard]] virtual std::string text(const std::string& file) const = 0;
  [[nodiscard]] virtual std::vector<std::vector<Bytes>> matrix(const std::string& file) const = 0;
  [[nodiscard]] virtual Model model(const std::string& file) const = 0;
  [[nodiscard]] virtual ExpertRouting routing(const std::string& file) const = 0;
  [[nodiscard]] virtual std::vector<Prompt> prompts(const std::string& file, const PromptOptions& options,
                                                    std::vector<std::string>& notes) const = 0;

 protected:
  ~Recordings() = default;
};

/// A workload that has a name. To add one, write a function that returns this, and list it in
/// workload/generators-inl.hpp.
struct Generator {
  /// Is called only if every option has been read.
  using Build = std::function<Workload(const Config&)>;

  std::string_view name;
  /// Declares the options and reads them. It also runs with none given, to gather the help.
  std::function<Build(OptionReader&, const Recordings&)> read_options;
  /// What the help calls it, if that is not its name.
  std::string_view family{};
  /// Each iteration is drawn anew without being asked, as a repeat would flatter every TLB.
  bool always_redraws = false;
};

}  // namespace ratsim
