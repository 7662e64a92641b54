#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <functional>
#include <sstream>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/digest.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/generate.hpp"
#include "ratsim/io/model_reader.hpp"
#include "ratsim/io/prompt_reader.hpp"
#include "ratsim/io/routing_reader.hpp"
#include "ratsim/io/traffic_matrix.hpp"
#include "ratsim/workload/generators.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

RATSIM_INLINE std::string read_text_file(const std::string& path) { return detail::read_text(path); }

namespace detail {

class RecordingFiles final : public Recordings {
 public:
  explicit RecordingFiles(ReadText read) : read_(std::move(read)) {}

  [[nodiscard]] std::string text(const std::string& file) const override { return read_(file); }
  [[nodiscard]] TrafficMatrix matrix(const std::string& file) const override {
    std::istringstream stream(read_(file));
    return read_traffic_matrix(stream, file);
  }
  [[nodiscard]] Model model(const std::string& file) const override {
    std::istringstream stream(read_(file));
    return read_model_config(stream, file);
  }
  [[nodiscard]] ExpertRouting routing(const std::string& file) const override {
    std::istringstream stream(read_(file));
    return read_expert_routing(stream, file);
  }
  [[nodiscard]] std::vector<Prompt> prompts(const std::string& file, const PromptOptions& options,
                                            std::vector<std::string>& notes) const override {
    std::istringstream stream(read_(file));
    return read_prompts(stream, file, options, &notes);
  }

 private:
  ReadText read_;
};

RATSIM_INLINE void merge_options(std::string_view label, const OptionReader& reader,
                                 std::vector<WorkloadOption>& all) {
  for (const WorkloadOption& own : reader.declared()) {
    auto known = std::ranges::find(all, own.name, &WorkloadOption::name);
    WorkloadOption& option = known == all.end() ? all.emplace_back(WorkloadOption{own.name}) : *known;
    option.form = option.form.empty() ? own.form : option.form;
    for (const std::string& word : own.words) {
      option.words.insert(option.words.end(), std::ranges::count(option.words, word) == 0 ? 1 : 0, word);
    }
    if (const std::string help = fmt::format("{}: {}", label, own.meaning);
        option.meaning.find(help) == std::string::npos) {
      option.meaning += (option.meaning.empty() ? "" : "\n") + help;
    }
  }
}

RATSIM_INLINE std::string fingerprint_of_file(const std::string& name) {
  std::error_code ignored;
  return !is_generator(name) && std::filesystem::is_regular_file(name, ignored)
             ? Digest(read_text_file(name)).text()
             : "";
}

}  // namespace detail

RATSIM_INLINE std::vector<WorkloadOption> generator_options() {
  std::vector<WorkloadOption> options;
  for (const Generator& generator : all_generators()) {
    OptionReader declarations;
    generator.read_options(declarations, detail::RecordingFiles(read_text_file));
    detail::merge_options(generator.family.empty() ? generator.name : generator.family, declarations,
                          options);
  }
  return options;
}

RATSIM_INLINE Workload generate(const WorkloadSpec& spec, const Config& config, const ReadText& read,
                                std::vector<std::string>* notes) {
  const std::vector<Generator> generators = all_generators();
  const auto found = std::ranges::find(generators, without_generator_prefix(spec.name), &Generator::name);
  if (found == generators.end()) {
    throw InputError(fmt::format("{} is not the name of a workload ({})", detail::quote(spec.name),
                                 detail::join(generator_names())));
  }
  OptionReader options(spec, config);
  const Generator::Build build = found->read_options(options, detail::RecordingFiles(read));
  options.finish(fmt::format("{}{}", found->name, spec.options.size() > 1 ? " with these options" : ""));
  Workload workload = build(config);
  if (notes != nullptr) {
    *notes = options.notes();
  }
  return workload;
}

}  // namespace ratsim
