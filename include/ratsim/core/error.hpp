#pragma once

#include <concepts>
#include <stdexcept>
#include <string>
#include <string_view>

namespace ratsim {

/// The base of everything that ratsim throws.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The caller's file, workload, argument or call is at fault.
class InputError : public Error {
 public:
  using Error::Error;
};

/// A setting is at fault. The message begins with its key.
class ConfigError : public InputError {
 public:
  ConfigError(std::string_view key, std::string_view cause)
      : InputError(std::string(key).append(": ").append(cause)) {}
};

/// A result could not be written.
class OutputError : public Error {
 public:
  using Error::Error;
};

/// Gives an error the name of the flag or file that caused it.
template <std::invocable Action>
auto blaming(std::string_view cause, Action&& action) {
  try {
    return action();
  } catch (const InputError& error) {
    throw InputError(std::string(cause).append(": ").append(error.what()));
  }
}

}  // namespace ratsim
