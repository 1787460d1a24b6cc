#include <poll.h>
#include <sys/signalfd.h>

#include <array>
#include <csignal>

#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/report.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"
#include "app/server/routes.hpp"
#include "app/wire/limits.hpp"

namespace hbsign::app {
namespace {

server::TlsContext tls_from(const Arguments& arguments) {
  if (!arguments.has("--tls-cert") && !arguments.has("--tls-key")) return nullptr;
  return server::load_tls(arguments.required("--tls-cert"), arguments.required("--tls-key"));
}

// The usual passphrase can be read only once, so the first key leaves it in `usual` for the others.
state::Session unlock_served(const Arguments& arguments, const state::Key& key,
                             const server::KeySettings& settings, state::Passphrase& usual) {
  if (settings.passphrase_file) {
    Arguments own;
    own.set(usual_source.option, {*settings.passphrase_file});
    return unlock(own, key);
  }
  if (usual) return key.unlock(usual);
  std::optional<state::Session> session;
  with_passphrase(arguments, key.info().name, [&](const state::Credentials& given) {
    session = key.unlock([&] {
      usual = [kept = key.info().hsm ? given.pin() : given.passphrase()] { return kept; };
      return usual();
    });
  });
  return session.value();
}

// It takes the usual passphrase's place once the start is over.
Secret refuse_new_key() {
  throw Error{Failure::passphrase, "a key that is new to the policy needs a passphrase",
              "give it a \"passphrase_file\", or restart the service"};
}

server::ServiceSettings settings_from(const Arguments& arguments, bool is_on_loopback,
                                      state::Passphrase& usual) {
  return {
      .store = open_store(arguments),
      .resources = resources_from(arguments),
      .hooks = command_hooks(),
      .policy_file = arguments.required("--policy"),
      .is_on_loopback = is_on_loopback,
      .read_file = [](const std::string& path,
                      const std::string& role) { return read_file(path, role, limits::text_file); },
      .check_key = [&](const state::KeyInfo& key) { check_allowed(arguments, key.parameters); },
      .unlock = [&](const auto& key,
                    const auto& own) { return unlock_served(arguments, key, own, usual); }};
}

// From now on these signals reach no thread, and are read from the file.
File hold_signals(std::initializer_list<int> numbers) {
  sigset_t held;
  sigemptyset(&held);
  for (const int number : numbers) sigaddset(&held, number);
  pthread_sigmask(SIG_BLOCK, &held, nullptr);
  return File{static_cast<int>(check_system_call(signalfd(-1, &held, SFD_CLOEXEC)))};
}

void reload(const Arguments& arguments, server::Routes& routes, server::Server& listener) {
  try {
    server::TlsContext tls = tls_from(arguments);
    routes.reload();
    listener.replace_tls(std::move(tls));
    note("the policy is reloaded");
  } catch (const Error& error) {
    routes.metrics().count_failed_reload();
    warn(std::string{"not reloaded, so the old policy stays: "} + error.what() + "; " +
         error.hint());
  }
}

int run_serve(const Arguments& arguments) {
  if (arguments.has("--custodian")) {
    throw Error{Failure::usage, "a service takes no custodian's passphrase at its start",
                "leave --custodian out, and have each custodian run \"hbsign unlock\""};
  }
  hold_signals({SIGHUP});
  allow_many_open_files();
  const std::string address = arguments.required("--listen");
  const server::TlsContext tls = tls_from(arguments);
  const bool is_on_loopback = server::check_address(address, tls);
  state::Passphrase usual;
  server::Routes routes{settings_from(arguments, is_on_loopback, usual)};
  usual = refuse_new_key;
  server::Server listener{address, tls};
  const File signals = hold_signals({SIGHUP, SIGINT, SIGTERM});
  stop_if_interrupted();
  report({{"listening", listener.url()}}, {"Listening on " + listener.url()});

  for (;;) {
    std::array<pollfd, 2> ready{
        {{signals.descriptor(), POLLIN, 0}, {listener.descriptor(), POLLIN, 0}}};
    poll(ready.data(), ready.size(), -1);
    if (ready[0].revents != 0) {
      signalfd_siginfo signal{};
      signals.read_some({reinterpret_cast<std::uint8_t*>(&signal), sizeof signal});
      if (signal.ssi_signo != SIGHUP) break;
      reload(arguments, routes, listener);
    }
    if (ready[1].revents != 0) listener.accept(routes);
  }
  note("finishing the calls under way");
  listener.drain(limits::drain_time, interrupt);
  interrupt();  // It ends any wait of a health check.
  return 0;
}

}  // namespace

Command serve_command() {
  return {"serve",
          "Sign for callers who have a token, so that they never hold the key",
          "It unlocks the policy's keys once, reloads the policy and certificate on SIGHUP, and "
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
