// What the C++ contestants share. Each prints one number: processor seconds for one operation.
#pragma once

#include <cstdint>
#include <cstdio>
#include <ctime>
#include <fstream>
#include <iterator>
#include <stdexcept>
#include <string>
#include <vector>

namespace bench {

using Bytes = std::vector<std::uint8_t>;

// Repeats `work`, which does `operations` of them, for at least a tenth of a second.
template <class Work>
void report(double operations, Work work) {
  const std::clock_t start = std::clock();
  double done = 0;
  do {
    work();
    done += operations;
  } while (std::clock() - start < CLOCKS_PER_SEC / 10);
  std::printf("%.6e\n", static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / done);
}

inline Bytes read_file(const std::string& path) {
  std::ifstream file{path, std::ios::binary};
  if (!file) throw std::runtime_error{"cannot read " + path};
  return {std::istreambuf_iterator<char>{file}, {}};
}

// Times verify(message, signature) on the files 0, 0.sig, 1, 1.sig, ... of `folder`.
template <class Verify>
void report_verification(const std::string& folder, Verify verify) {
  std::vector<std::pair<Bytes, Bytes>> cases;
  for (std::string path; std::ifstream{path = folder + '/' + std::to_string(cases.size())};) {
    cases.emplace_back(read_file(path), read_file(path + ".sig"));
  }
  report(static_cast<double>(cases.size()), [&] {
    for (const auto& [message, signature] : cases) {
      if (!verify(message, signature)) throw std::runtime_error{"a good signature was refused"};
    }
  });
}

}  // namespace bench
