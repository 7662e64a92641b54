#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <sstream>
#include <utility>

#include "ratsim/core/detail/digest.hpp"
#include "ratsim/io/detail/text_decoder.hpp"
#include "ratsim/io/workload_library.hpp"
#include "ratsim/workload/generators.hpp"
#include "ratsim/workload/option_reader.hpp"

namespace ratsim {

RATSIM_INLINE std::string ImportRequest::shown_name() const { return shown_path(spec.name); }

RATSIM_INLINE void ImportRequest::check_gpus(std::size_t gpus, std::string_view what) const {
  if (spec.gpus && *spec.gpus != gpus) {
    throw InputError(
        fmt::format("{}: {} is for {} GPUs, but --gpus is {}", shown_name(), what, gpus, *spec.gpus));
  }
}

RATSIM_INLINE WorkloadLibrary::WorkloadLibrary(std::vector<WorkloadFormat> formats, Unpack unpack,
                                               LibraryOptions options)
    : formats_(std::move(formats)), unpack_(unpack), options_(std::move(options)) {}

RATSIM_INLINE Workload WorkloadLibrary::open(const WorkloadSpec& spec, const Config& config) {
  if (is_shadowed(spec.name)) {
    throw InputError(fmt::format("{0}: is both a generator and a file or trace here; write ./{0} or {1}{0}",
                                 spec.name, generator_prefix));
  }
  const std::optional<NetworkFile>& network = options_.network;
  Workload workload = import({this, spec, config, network ? &network->content : nullptr});
  if (network) {
    blaming(network->name, [&] { astra::check_workload(network->content, workload); });
  }
  return workload;
}

RATSIM_INLINE Workload WorkloadLibrary::open_job(const WorkloadSpec& spec, const Config& config) {
  return import({this, spec, config, nullptr});
}

RATSIM_INLINE Workload WorkloadLibrary::import(const ImportRequest& request) {
  const auto generated = [&] {
    std::vector<std::string> notes;
    Workload made = generate(
        request.spec, request.config, [this](const std::string& file) { return text(file); }, &notes);
    return Imported{std::move(made), std::move(notes)};
  };
  const auto from_file = [&] {
    const WorkloadFormat* format = format_of(request.spec.name);
    if (format == nullptr) {
      throw InputError(fmt::format("{}: {}", request.shown_name(),
                                   detail::trim(text(request.spec.name)).empty()
                                       ? "is empty"
                                       : "is JSON, but neither an MSCCL++ plan nor a file of jobs; settings "
                                         "go to --config, and communicator groups to --comm-groups"));
    }
    OptionReader options(request.spec, request.config);
    const WorkloadFormat::Import read = format->read_options(options);
    options.finish(format->name);
    return read(request);
  };
  Imported imported = is_generator(request.spec.name) ? generated() : from_file();
  if (options_.on_notes) {
    options_.on_notes(imported.notes);
  }
  return std::move(imported.workload);
}

/// A folder counts only if it holds a trace, as a sweep's results may well be named after their generator.
RATSIM_INLINE bool WorkloadLibrary::is_shadowed(const std::string& name) {
  if (!is_generator(name)) {
    return false;
  }
  std::error_code ignored;
  try {
    return std::filesystem::is_regular_file(name, ignored) || !fingerprint("./" + name).empty();
  } catch (const InputError&) {
    return false;
  }
}

RATSIM_INLINE const WorkloadFormat* WorkloadLibrary::format_of(const std::string& name) {
  if (is_generator(name)) {
    return nullptr;
  }
  const auto found = std::ranges::find_if(formats_, [&](const WorkloadFormat& format) {
    // A trace can be named by a prefix, so a missing file shows only when a format wants its text.
    try {
      return format.recognises(*this, name);
    } catch (const InputError&) {
      if (std::error_code error; name != "-" && !std::filesystem::exists(name, error) && !error) {
        throw InputError(fmt::format("{}: is neither a file nor the name of a workload ({})",
                                     name.empty() ? "''" : name, detail::join(generator_names())));
      }
      throw;
    }
  });
  return found == formats_.end() ? nullptr : &*found;
}

RATSIM_INLINE const std::string& WorkloadLibrary::text(const std::string& path) {
  return read_once("text of " + path, [&] {
    std::ifstream file = path == "-" ? std::ifstream() : open_input(path);
    detail::check_text_size(file, path);
    add_file(path);
    return detail::read_text(*unpack_(path == "-" ? std::cin : file, shown_path(path)), shown_path(path));
  });
}

RATSIM_INLINE void WorkloadLibrary::read_stream(const std::string& path,
                                                const std::function<void(std::istream&)>& read) {
  if (std::error_code ignored; path != "-" && std::filesystem::is_regular_file(path, ignored)) {
    std::ifstream file = open_input(path);
    read(*unpack_(file, path));
  } else {
    std::istringstream held(text(path));
    read(held);
  }
}

RATSIM_INLINE std::string WorkloadLibrary::first_bytes(const std::string& path) {
  namespace fs = std::filesystem;
  std::string head;
  if (std::error_code ignored;
      path == "-" || (fs::exists(path, ignored) && !fs::is_directory(path, ignored))) {
    read_stream(path, [&](std::istream& stream) {
      head.resize((1_MiB).count());
      head.resize(static_cast<std::size_t>(stream.read(head.data(), std::ssize(head)).gcount()));
    });
  }
  return head;
}

RATSIM_INLINE void WorkloadLibrary::add_file(const std::string& path) {
  const std::scoped_lock lock(mutex_);
  files_.insert(path);
}

RATSIM_INLINE std::vector<std::string> WorkloadLibrary::files() {
  const std::scoped_lock lock(mutex_);
  return {files_.begin(), files_.end()};
}

RATSIM_INLINE std::string WorkloadLibrary::fingerprint(const std::string& name) {
  if (is_generator(name)) {
    return "";
  }
  // An option's file, such as a request log in JSON lines, need not be in any of these formats.
  const WorkloadFormat* format = nullptr;
  try {
    format = format_of(name);
  } catch (const InputError&) {
    if (std::error_code ignored; !std::filesystem::exists(name, ignored)) {
      throw;
    }
  }
  return detail::Digest(format != nullptr && format->content != nullptr ? format->content(*this, name)
                                                                        : text(name))
      .text();
}

RATSIM_INLINE std::vector<WorkloadOption> WorkloadLibrary::options() const {
  std::vector<WorkloadOption> all = generator_options();
  for (const WorkloadFormat& format : formats_) {
    OptionReader declarations;
    format.read_options(declarations);
    detail::merge_options(format.name, declarations, all);
  }
  return all;
}

RATSIM_INLINE WorkloadFactory WorkloadLibrary::factory() {
  return {.make = [this](const WorkloadSpec& spec, const Config& config) { return open(spec, config); },
          .options = options(),
          .fingerprint = [this](const std::string& name) { return fingerprint(name); }};
}

}  // namespace ratsim
