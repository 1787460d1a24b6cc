// Libraries that only the service and its clients need. They are loaded at their first use:
// libcurl and all that it brings would cost a local `sign` more than its signature does.
#pragma once

#include <dlfcn.h>

#include "core/support/error.hpp"

namespace hbsign::app::service {

struct SharedLibrary {
  const char* file;
  const char* debian_package;

  void* function(const char* name) const {
    void* const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
    if (void* const found = library != nullptr ? dlsym(library, name) : nullptr) return found;
    throw Error{Failure::usage,
                std::string{"this needs the library "} + file + ", which is missing",
                std::string{"install it; Debian's package is "} + debian_package};
  }
};

}  // namespace hbsign::app::service

// The library's function of this name, with the type that its header declares.
#define LOADED(library, name)                                                                 \
  ([] {                                                                                       \
    static const auto found = reinterpret_cast<decltype(&(name))>((library).function(#name)); \
    return found;                                                                             \
  }())
