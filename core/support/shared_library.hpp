// Libraries that are loaded at their first use. libcurl and all that it brings would cost a local
// `sign` more than its signature does, and most machines have no need of libpq or CUDA.
#pragma once

#include <string>

namespace hbsign {

struct SharedLibrary {
  const char* file;
  const char* hint;  // What to do if it cannot be loaded.

  // The address of a function or object. The library stays loaded. Throws Error.
  void* symbol(const char* name) const;
};

}  // namespace hbsign

// The library's function of this name, with the type that its header declares.
#define LOADED(library, name)                                                               \
  ([] {                                                                                     \
    static const auto found = reinterpret_cast<decltype(&(name))>((library).symbol(#name)); \
    return found;                                                                           \
  }())
