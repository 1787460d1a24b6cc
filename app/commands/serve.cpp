#include <poll.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>

#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/report.hpp"
#include "app/commands/commands.hpp"
#include "app/server/routes.hpp"
#include "app/wire/limits.hpp"

namespace hbsign::app {
namespace {

service::TlsContext tls_from(const Arguments& arguments) {
  if (!arguments.has("--tls-cert") && !arguments.has("--tls-key")) return nullptr;
  return service::load_tls(arguments.required("--tls-cert"), arguments.required("--tls-key"));
}

// From now on these signals reach no thread, and are read from the file.
File hold_signals(std::initializer_list<int> numbers) {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : numbers) sigaddset(&held, number);
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
  return File{static_cast<int>(check_system_call(signalfd(-1, &held, SFD_CLOEXEC)))};
}

void reload(const Arguments& arguments, service::Routes& routes, service::Server& server) {
  try {
    service::TlsContext tls = tls_from(arguments);
    routes.reload();
    server.replace_tls(std::move(tls));
    note("the policy is reloaded");
  } catch (const Error& error) {
    routes.metrics().count_failed_reload();
    warn(std::string{"not reloaded, so the old policy stays: "} + error.what() + "; " +
         error.hint());
  }
}

int run_serve(const Arguments& arguments) {
  hold_signals({SIGHUP});
  allow_many_open_files();
  std::optional<service::Routes> routes;  // It outlives the server's threads.
  service::Server server{arguments.required("--listen"), tls_from(arguments)};
  routes.emplace(arguments);
  const File signals = hold_signals({SIGHUP, SIGINT, SIGTERM});
  stop_if_interrupted();
  report({{"listening", server.url()}}, {"Listening on " + server.url()});

  for (;;) {
    std::array<pollfd, 2> ready{
        {{signals.descriptor(), POLLIN, 0}, {server.descriptor(), POLLIN, 0}}};
    poll(ready.data(), ready.size(), -1);
    if (ready[0].revents != 0) {
      signalfd_siginfo signal{};
      signals.read_some({reinterpret_cast<std::uint8_t*>(&signal), sizeof signal});
      if (signal.ssi_signo != SIGHUP) break;
      reload(arguments, *routes, server);
    }
    if (ready[1].revents != 0) server.accept(*routes);
  }
  note("finishing the calls under way");
  server.drain(service::limits::drain_time, interrupt);
  interrupt();  // It ends any wait of a health check.
  return 0;
}

}  // namespace

Command serve_command() {
  return {"serve",
          "Sign for callers who have a token, so that they never hold the key",
          "It unlocks the policy's keys once, reloads the policy and certificate on SIGHUP, and\n"
          "finishes the calls under way on SIGTERM. Plain HTTP is for loopback only.",
          {{"--policy", "FILE", "Whose tokens count, and what each may do", Takes::one, true},
           {"--listen", "HOST:PORT", "Where to listen; port 0 takes a free one", Takes::one, true},
           {"--tls-cert", "FILE", "The service's certificate and its chain, in PEM"},
           {"--tls-key", "FILE", "That certificate's key, in PEM"}},
          {"hbsign serve --policy policy.json --listen 0.0.0.0:8443 --tls-cert tls.crt --tls-key "
           "tls.key"},
          run_serve};
}

}  // namespace hbsign::app
