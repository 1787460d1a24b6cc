// A token as its users see it: every call has a deadline, and a lost connection is made again.
#pragma once

#include "state/secret/hsm_settings.hpp"
#include "state/secret/pkcs11/token_session.hpp"
#include "state/store/sql/wait.hpp"

namespace hbsign::state::pkcs11 {

// The token has not answered, and may yet do what it was asked.
struct Unanswered : Error {
  explicit Unanswered(const Error& error) : Error{error} {}
};

class Token {
 public:
  // The last three are as for TokenSession::open(). Nothing is loaded before the first run().
  Token(HsmSettings settings, Hooks hooks, Uri uri, Attributes landmark, Secret pin);
  Token(const Token&) = delete;
  ~Token();

  // Returns work(session, uri), and repeats it after ConnectionLost. A call of a module cannot be
  // interrupted, so `work` runs on a thread that is left behind at the deadline, and must own all
  // that it uses. Any number of threads may call this at once. Throws Unanswered or Error.
  template <typename Work>
  auto run(Work work) const {
    using Result = decltype(work(std::declval<const TokenSession&>(), std::declval<const Uri&>()));
    const auto result = std::make_shared<std::optional<Result>>();
    run_step([work, result](const TokenSession& session, const Uri& uri) {
      result->emplace(work(session, uri));
    });
    return std::move(*result).value();
  }

 private:
  using Step = std::function<void(const TokenSession&, const Uri&)>;
  struct Link;

  void run_step(const Step& step) const;

  HsmSettings settings_;
  Hooks hooks_;
  std::shared_ptr<Link> link_;
};

}  // namespace hbsign::state::pkcs11
