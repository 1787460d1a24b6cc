#define CATCH_CONFIG_RUNNER
#include "tests/unit/support/catch.hpp"
#include "tests/unit/support/vectors.hpp"

// NOLINTNEXTLINE(bugprone-exception-escape): Catch2 reports what a test throws.
int main(int argc, char** argv) {
  // Catch2 2 has no skip of its own. CTest knows this code as SKIP_RETURN_CODE.
  constexpr int skipped = 77;
  if (Catch::Session{}.run(argc, argv) != 0) return 1;
  return hbsign::test::vectors_were_skipped() ? skipped : 0;
}
