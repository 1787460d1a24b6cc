#include <fcntl.h>
#include <openssl/crypto.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <new>

#include "app/cli/command_line.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/report.hpp"
#include "core/kernels/kernel.hpp"
#include "state/library.hpp"

namespace hbsign::app {
namespace {

// Keeps seeds out of core dumps and swap, and away from the user's other processes.
void protect_memory() {
  const rlimit no_core{0, 0};
  setrlimit(RLIMIT_CORE, &no_core);
  prctl(PR_SET_DUMPABLE, 0);
  lock_memory_for_secrets();
}

// Were a standard stream closed, the witness could get its descriptor and be printed over.
void occupy_standard_streams() {
  for (int stream = 0; stream <= 2; ++stream) {
    if (fcntl(stream, F_GETFD) < 0) open("/dev/null", stream == 0 ? O_WRONLY : O_RDONLY);
  }
}

std::string version() {
  return "hbsign " HBSIGN_VERSION " (store format " + std::to_string(state::store_format) +
         ", kernel " + std::string{kernels::best_kernel().name()} + ")";
}

int run(const std::vector<std::string>& words) {
  // Set before parsing, so that a usage error is JSON too.
  set_report_style({.json = std::ranges::count(words, "--json") > 0});
  const auto invocation = parse_command_line(words, version);
  if (!invocation) return 0;

  const Arguments& arguments = invocation->arguments;
  set_report_style({.json = arguments.has("--json"),
                    .quiet = arguments.has("--quiet"),
                    .verbose = arguments.has("--verbose")});
  const int code = invocation->command.run(arguments);
  if (reader_has_left() && code == 0) return 128 + SIGPIPE;  // Quietly, as other commands end.
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0) {
    yield_standard_output();
    throw Error{Failure::retry, "cannot write to standard output", "check where it leads"};
  }
  return code;
}

int fail(const Error& error) {
  report_error(error);
  return static_cast<int>(error.failure());
}

}  // namespace
}  // namespace hbsign::app

int main(int count, char** values) {
  using namespace hbsign;
  app::occupy_standard_streams();
  OPENSSL_init_crypto(OPENSSL_INIT_NO_ATEXIT, nullptr);
  app::protect_memory();
  app::catch_interrupts();
  try {
    return app::run({values + std::min(count, 1), values + count});
  } catch (const Error& error) {
    return app::fail(error);
  } catch (const std::bad_alloc&) {
    return app::fail({Failure::retry, "out of memory", "free some memory and try again"});
  } catch (const std::exception& error) {
    return app::fail({Failure::retry, std::string{"unexpected failure: "} + error.what(),
                      "try again, and report it if it persists"});
  }
}
