#include "state/secret/pkcs11/token.hpp"

#include <csignal>
#include <utility>

namespace hbsign::state::pkcs11 {
namespace {

// Threads that a module starts inherit this, and so never get a signal that is meant for the
// program.
void block_signals_in_this_thread() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace

// What the threads share.
struct Token::Link {
  std::string file;
  Uri uri;
  Attributes landmark;
  Secret pin;

  std::mutex mutex = {};
  TokenSession* idle = nullptr;  // Owned, but it may be closed only under a Module::Use.

  std::unique_ptr<TokenSession> exchange(std::unique_ptr<TokenSession> session) {
    const std::scoped_lock lock{mutex};
    return std::unique_ptr<TokenSession>{std::exchange(idle, session.release())};
  }

  // A session in which anything has failed is closed, since an operation may still be active in it.
  bool perform(const Step& step) {
    block_signals_in_this_thread();
    Module& module = Module::load(file);
    const Module::Use use{module};
    try {
      std::unique_ptr<TokenSession> session = exchange(nullptr);
      if (!session || !session->is_current())
        session = TokenSession::open(module, uri, landmark, pin);
      step(*session, uri);
      exchange(std::move(session));
      return true;
    } catch (const Error& error) {
      if (error.failure() == Failure::retry) module.restart_when_idle();
      throw;
    }
  }

  bool close() {
    block_signals_in_this_thread();
    const Module::Use use{Module::load(file)};
    return exchange(nullptr) != nullptr;
  }

  bool is_open() {
    const std::scoped_lock lock{mutex};
    return idle != nullptr;
  }
};

Token::Token(HsmSettings settings, Hooks hooks, Uri uri, Attributes landmark, Secret pin)
    : settings_{std::move(settings)},
      hooks_{std::move(hooks)},
      link_{new Link{settings_.module, std::move(uri), std::move(landmark), std::move(pin)}} {}

Token::~Token() {
  try {
    if (!link_->is_open()) return;
    Wait{hooks_, std::chrono::seconds{2}}.result_of([link = link_] { return link->close(); });
  } catch (const std::exception&) {
    // The token ends the session when the process does.
  }
}

void Token::run_step(const Step& step) const {
  using std::chrono::milliseconds;
  constexpr milliseconds longest_pause{1600};
  const Wait wait{hooks_, settings_.timeout};
  for (milliseconds pause{25};; pause *= 4) {
    try {
      if (wait.result_of([link = link_, step] { return link->perform(step); })) return;
      break;
    } catch (const ConnectionLost& lost) {
      if (pause > longest_pause || lost.failure() != Failure::retry || !wait.pause(pause)) throw;
      hooks_.log(Level::detail, std::string{lost.what()} + "; connecting again");
    }
  }
  try {
    wait.give_up({Failure::retry, "the token did not answer in time",
                  "check the HSM; if it is only slow, raise --hsm-timeout"});
  } catch (const Error& error) {
    throw Unanswered{error};
  }
}

}  // namespace hbsign::state::pkcs11
