#include "core/support/shared_library.hpp"

#include <dlfcn.h>

#include "core/support/error.hpp"

namespace hbsign {

void* SharedLibrary::symbol(const char* name) const {
  void* const library = dlopen(file, RTLD_NOW | RTLD_LOCAL);
  if (void* const found = library != nullptr ? dlsym(library, name) : nullptr) return found;
  const char* const cause = dlerror();
  throw Error{Failure::usage,
              std::string{"cannot load a library: "} + (cause != nullptr ? cause : file), hint};
}

}  // namespace hbsign
