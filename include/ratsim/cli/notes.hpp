#pragma once

// What a command tells the user beside its result.
#include <algorithm>
#include <cstddef>
#include <iostream>
#include <mutex>
#include <span>
#include <string>
#include <vector>

namespace ratsim::cli {

/// The notes that have been printed, for the JSON result.
struct PrintedNotes {
  std::mutex mutex;
  std::vector<std::string> texts;
};

[[nodiscard]] inline PrintedNotes& notes_so_far() {
  static PrintedNotes notes;
  return notes;
}

/// Each is printed once, though many points of a sweep may give it. Thread-safe.
inline void print_notes(const std::vector<std::string>& notes, std::size_t from = 0) {
  PrintedNotes& printed = notes_so_far();
  const std::scoped_lock lock(printed.mutex);
  for (const std::string& note : std::span(notes).subspan(from)) {
    if (std::ranges::count(printed.texts, note) == 0) {
      std::cerr << "ratsim: note: " << printed.texts.emplace_back(note) << '\n';
    }
  }
}

}  // namespace ratsim::cli
