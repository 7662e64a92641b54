#pragma once

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "ratsim/core/detail/digest.hpp"
#include "ratsim/io/detail/first_text.hpp"
#include "ratsim/io/detail/trace_import.hpp"
#include "ratsim/io/nccl_log_reader.hpp"
#include "ratsim/io/pytorch_reader.hpp"

// Recordings of a real job, as one file or as a folder with a file for each rank.
namespace ratsim {
namespace detail {

struct LogFormat {
  /// What the start of such a file holds, alone and as one of a folder's.
  std::string_view mark;
  std::string_view mark_in_folder;
  chakra::Trace (*read)(WorkloadLibrary&, const std::vector<std::string>& files);
};

inline constexpr LogFormat profiles{R"("traceEvents")", R"("distributedInfo")",
                                    [](WorkloadLibrary& library, const std::vector<std::string>& files) {
                                      std::vector<pytorch::Profile> all;
                                      for (const std::string& file : files) {
                                        library.read_stream(file, [&](std::istream& stream) {
                                          all.push_back(pytorch::read_profile(stream, shown_path(file)));
                                        });
                                      }
                                      return pytorch::trace_of(std::move(all));
                                    }};

inline constexpr LogFormat nccl_logs{
    " NCCL INFO ", " NCCL INFO ", [](WorkloadLibrary& library, const std::vector<std::string>& files) {
      nccl::LogReader reader;
      for (const std::string& file : files) {
        library.read_stream(file, [&](std::istream& stream) { reader.read(stream, shown_path(file)); });
      }
      return std::move(reader).trace();
    }};

/// Empty unless `path` is of that format. A folder that holds a Chakra trace is that trace.
[[nodiscard]] inline const std::vector<std::string>& files_in(const LogFormat& format,
                                                              WorkloadLibrary& library,
                                                              const std::string& path) {
  namespace fs = std::filesystem;
  return library.read_once(fmt::format("files with {} in {}", format.mark, path), [&] {
    std::error_code error;
    if (!fs::is_directory(path, error)) {
      return std::vector(first_text(library, path).find(format.mark) == std::string::npos ? 0 : 1, path);
    }
    std::vector<std::string> files;
    for (fs::directory_iterator entry(path, error), end; !error && entry != end; entry.increment(error)) {
      const std::string name = entry->path().string();
      if (name.ends_with(".et") || name.ends_with(".et.gz")) {
        return std::vector<std::string>();
      }
      if (std::error_code ignored;
          entry->is_regular_file(ignored) && !entry->path().filename().string().starts_with('.')) {
        files.push_back(name);
      }
    }
    std::erase_if(files, [&](const std::string& file) {
      return first_text(library, file).find(format.mark_in_folder) == std::string::npos;
    });
    std::ranges::sort(files);
    return files;
  });
}

template <const LogFormat& Format>
[[nodiscard]] Imported import_log(const chakra::Options& options, const ImportRequest& request) {
  WorkloadLibrary& library = *request.library;
  const std::vector<std::string>& files = files_in(Format, library, request.spec.name);
  for (const std::string& file : files) {
    library.add_file(file);
  }
  const chakra::Trace& trace =
      library.read_once("log in " + request.spec.name, [&] { return Format.read(library, files); });
  if (trace.ranks.size() == 1 && !options.mirror) {
    throw InputError(
        fmt::format("{}: missing ranks: it has only one; name the folder that holds every rank's file, or "
                    "mirror this one (--mirror N)",
                    request.shown_name()));
  }
  return chakra::detail::import_trace(trace, options, request);
}

[[nodiscard]] inline std::string digests_of(WorkloadLibrary& library, const std::vector<std::string>& files) {
  std::string digests;
  for (const std::string& file : files) {
    library.add_file(file);
    library.read_stream(file, [&](std::istream& stream) {
      for (std::string block((1_MiB).count(), '\0');
           stream.read(block.data(), std::ssize(block)).gcount() > 0;) {
        digests += Digest(block.substr(0, static_cast<std::size_t>(stream.gcount()))).text();
      }
    });
  }
  return digests;
}

template <const LogFormat& Format>
[[nodiscard]] WorkloadFormat log_format(std::string_view name) {
  return {name,
          [](WorkloadLibrary& library, const std::string& path) {
            return !files_in(Format, library, path).empty();
          },
          [](OptionReader& given) -> WorkloadFormat::Import {
            return [options = chakra::detail::trace_options(given)](const ImportRequest& request) {
              return import_log<Format>(options, request);
            };
          },
          [](WorkloadLibrary& library, const std::string& path) {
            return digests_of(library, files_in(Format, library, path));
          }};
}

}  // namespace detail

[[nodiscard]] inline WorkloadFormat pytorch_profile_format() {
  return detail::log_format<detail::profiles>("a PyTorch profile");
}

[[nodiscard]] inline WorkloadFormat nccl_log_format() {
  return detail::log_format<detail::nccl_logs>("a log of NCCL");
}

}  // namespace ratsim
