// How to reach an HSM. It comes from the caller, and never from the store.
#pragma once

#include <chrono>
#include <string>

namespace hbsign::state {

struct HsmSettings {
  std::string module = {};  // The vendor's PKCS #11 library. Empty if none was named.

  // For each call. The first signature after an HSM's start can take minutes.
  std::chrono::milliseconds timeout = std::chrono::minutes{10};
};

}  // namespace hbsign::state
