#pragma once

// Python frees its objects in any order and on any thread, so it holds only handles to these.

#include "bindings/python/native/facade.hpp"

#include <any>
#include <memory>

namespace skerry::python {

struct Object {
  Backend backend;
  std::any pointer;  ///< a std::shared_ptr

  template <class T>
  T& as() const {
    return *std::any_cast<std::shared_ptr<T>>(pointer);
  }
};

Handle keep(Object object);
const Object& object_of(Handle handle);

}  // namespace skerry::python
