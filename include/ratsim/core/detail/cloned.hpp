#pragma once

#include <concepts>
#include <memory>
#include <utility>

namespace ratsim::detail {

/// Owns an object through its interface, and copies it by its `clone`.
template <class Interface>
  requires requires(const Interface& object) {
    { object.clone() } -> std::same_as<std::unique_ptr<Interface>>;
  }
class Cloned {
 public:
  explicit Cloned(std::unique_ptr<Interface> object) : object_(std::move(object)) {}
  Cloned(const Cloned& other) : object_(other->clone()) {}
  Cloned(Cloned&&) noexcept = default;
  Cloned& operator=(Cloned other) noexcept {
    object_ = std::move(other.object_);
    return *this;
  }
  ~Cloned() = default;

  [[nodiscard]] Interface& operator*() { return *object_; }
  [[nodiscard]] const Interface& operator*() const { return *object_; }
  [[nodiscard]] Interface* operator->() { return object_.get(); }
  [[nodiscard]] const Interface* operator->() const { return object_.get(); }

 private:
  std::unique_ptr<Interface> object_;
};

}  // namespace ratsim::detail
