#pragma once

#include <concepts>
#include <memory>
#include <type_traits>
#include <utility>

namespace ratsim::detail {

/// Owns an object through its interface, or none, and copies it as the type that it was made as.
template <class Interface>
  requires std::is_class_v<Interface>
class Cloned {
 public:
  Cloned() = default;
  template <std::derived_from<Interface> Object, class... Arguments>
    requires std::constructible_from<Object, Arguments...>
  explicit Cloned(std::in_place_type_t<Object> /*type*/, Arguments&&... arguments)
      : object_(new Object(std::forward<Arguments>(arguments)...)),
        copy_([](const Interface& object) -> Interface* {
          return new Object(static_cast<const Object&>(object));
        }) {}
  Cloned(const Cloned& other) : object_(other ? other.copy_(*other) : nullptr), copy_(other.copy_) {}
  Cloned(Cloned&&) noexcept = default;
  Cloned& operator=(Cloned other) noexcept {
    object_ = std::move(other.object_);
    copy_ = other.copy_;
    return *this;
  }
  ~Cloned() = default;

  explicit operator bool() const { return object_ != nullptr; }
  [[nodiscard]] Interface& operator*() { return *object_; }
  [[nodiscard]] const Interface& operator*() const { return *object_; }
  [[nodiscard]] Interface* operator->() { return object_.get(); }
  [[nodiscard]] const Interface* operator->() const { return object_.get(); }

 private:
  std::unique_ptr<Interface> object_;
  Interface* (*copy_)(const Interface&) = nullptr;
};

}  // namespace ratsim::detail
