#include "state/witness/placement.hpp"

#include <algorithm>
#include <sstream>

namespace hbsign::state {

Shift shift_between(const std::string& written, const std::string& now) {
  constexpr int timeline_part = 3;
  const bool lacks_inode = written.find('/') == written.npos && std::ranges::count(now, '/') == 1;
  std::istringstream before{lacks_inode ? written + "/?" : written};
  std::istringstream after{now};
  Shift shift = Shift::none;
  for (int part = 0; !before.eof() || !after.eof(); ++part) {
    std::string was;
    std::string is;
    std::getline(before, was, '/');
    std::getline(after, is, '/');
    if (was == is || was == "?" || is == "?") continue;
    if (part != timeline_part) return Shift::elsewhere;
    shift = Shift::timeline;
  }
  return shift;
}

bool has_unknown_part(const std::string& placement) {
  return placement.find('?') != placement.npos;
}

}  // namespace hbsign::state
