#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "ratsim/core/detail/checks.hpp"
#include "ratsim/core/parse.hpp"
#include "ratsim/workload/workload_spec.hpp"

namespace ratsim {

/// Hands a workload its options. Each call both declares an option and reads it: the value that it is given
/// is the default, and `help` is what `--help` says. Options that no call asks for are refused.
class OptionReader {
 public:
  OptionReader(WorkloadSpec spec, const Config& config)
      : spec_(std::move(spec)), clock_(detail::checked_clock(config)) {}

  /// One that has no options to give, and only gathers their declarations.
  OptionReader() : OptionReader({}, Config()) { declaring_ = true; }

  /// Guards options that depend on others. They are declared whatever the condition.
  [[nodiscard]] bool applies(bool condition) const { return condition || declaring_; }

  [[nodiscard]] GpuId gpus(GpuId usual) const { return spec_.gpus.value_or(usual); }
  [[nodiscard]] std::optional<GpuId> gpus() const { return spec_.gpus; }
  [[nodiscard]] Bytes size(Bytes usual) { return std::exchange(spec_.size, std::nullopt).value_or(usual); }
  [[nodiscard]] bool has(const std::string& key) const { return spec_.options.contains(key); }

  /// The option's text, if it is given.
  [[nodiscard]] std::optional<std::string> text(WorkloadOption option) {
    auto found = spec_.options.extract(option.name);
    declared_.push_back(std::move(option));
    return found ? std::optional(std::string(detail::trim(found.mapped()))) : std::nullopt;
  }

  [[nodiscard]] std::optional<std::string> file(const std::string& key, const std::string& help) {
    return text({key, "FILE", {}, help});
  }

  /// Leaves `value` as it is if the option is not given.
  template <std::movable T, std::invocable<std::string_view> Parse>
  void read(const WorkloadOption& option, T& value, Parse parse) {
    if (const std::optional<std::string> given = text(option)) {
      value = blaming(option.name, [&] { return parse(*given); });
    }
  }

  template <std::unsigned_integral T>
  void count(const std::string& key, T& value, std::string_view help) {
    read({key, "N", {}, with_default(help, std::to_string(value))}, value, parse_count);
  }

  /// `--seed`, moved on by the spec's draw.
  void seed(std::uint64_t& value, std::string_view help) {
    count("seed", value, help);
    value += spec_.draw;
  }

  /// The options whose names hold this character, which nothing declares.
  [[nodiscard]] std::map<std::string, std::string> all_with(char mark) {
    std::map<std::string, std::string> found;
    std::erase_if(spec_.options, [&](const auto& option) {
      return option.first.find(mark) != std::string::npos && found.insert(option).second;
    });
    return found;
  }

  /// `none`, if there is such a word, stands for an empty value.
  void count(const std::string& key, std::optional<std::uint32_t>& value, std::string_view help,
             const std::string& none = {}) {
    read({key, "N", std::vector(none.empty() ? 0 : 1, none),
          with_default(help, value ? std::to_string(*value) : none)},
         value, [&](std::string_view given) {
           return !none.empty() && given == none ? std::nullopt : std::optional(parse_count(given));
         });
  }

  void bytes(const std::string& key, Bytes& value, std::string_view help) {
    read({key, "SIZE", {}, with_default(help, to_string(value))}, value, parse_byte_count);
  }

  void time(const std::string& key, Picoseconds& value, std::string_view help) {
    read({key, "TIME", {}, with_default(help, to_string(value))}, value,
         [this](std::string_view given) { return given == "0" ? 0_ps : clock_.time(parse_duration(given)); });
  }

  void real(const std::string& key, double& value, const std::string& help) {
    read({key, "X", {}, help}, value, [](std::string_view given) {
      const bool negative = given.starts_with('-');
      return (negative ? -1 : 1) * parse_ratio(given.substr(negative ? 1 : 0)).value();
    });
  }

  /// The words stand for 0, 1 and so on. With `false` and `true` it is a flag.
  template <class T>
    requires std::is_enum_v<T> || std::integral<T>
  void choice(const std::string& key, T& value, const std::vector<std::string>& words,
              std::string_view help) {
    value = static_cast<T>(choose(key, static_cast<std::size_t>(value), words, help));
  }

  /// `--tflops`.
  void operation_rate(std::uint64_t& per_second) {
    read({"tflops",
          "X",
          {},
          with_default("a GPU's rate of operations",
                       fmt::format("{:g}", static_cast<double>(per_second) / 1e12))},
         per_second, [](std::string_view given) { return parse_ratio(given).millionths() * 1'000'000; });
  }

  /// Something that was taken from a file or assumed, for the user to see.
  void note(std::string text) { notes_.push_back(std::move(text)); }
  [[nodiscard]] const std::vector<std::string>& notes() const { return notes_; }
  [[nodiscard]] const std::vector<WorkloadOption>& declared() const { return declared_; }

  /// Refuses what has not been read. `what` names the workload in the message.
  void finish(std::string_view what) const {
    if (!spec_.options.empty() && spec_.options.begin()->first.find('-') != std::string::npos) {
      throw InputError(
          fmt::format("{} is written with underscores here", detail::quote(spec_.options.begin()->first)));
    }
    if (spec_.size || !spec_.options.empty()) {
      throw InputError(fmt::format("{} does not apply to {}",
                                   spec_.size ? "size" : detail::printable(spec_.options.begin()->first),
                                   what));
    }
  }

 private:
  [[nodiscard]] static std::string with_default(std::string_view help, const std::string& value) {
    return value.empty() || value == "false" ? std::string(help)
                                             : fmt::format("{} (default {})", help, value);
  }

  [[nodiscard]] std::size_t choose(const std::string& key, std::size_t value,
                                   const std::vector<std::string>& words, std::string_view help) {
    read({key, "", words, with_default(help, words.at(value))}, value, [&](std::string_view given) {
      const auto found = std::ranges::find(words, detail::lower_case(given));
      if (found == words.end()) {
        throw InputError(fmt::format("{} is not one of {}", detail::quote(given), detail::join(words)));
      }
      return static_cast<std::size_t>(found - words.begin());
    });
    return value;
  }

  WorkloadSpec spec_;
  Clock clock_;
  bool declaring_ = false;
  std::vector<WorkloadOption> declared_;
  std::vector<std::string> notes_;
};

}  // namespace ratsim
