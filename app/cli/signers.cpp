#include "app/cli/signers.hpp"

#include <cstdlib>
#include <filesystem>
#include <nlohmann/json.hpp>

#include "app/cli/changes.hpp"
#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "app/cli/terminal.hpp"
#include "app/client/remote_signer.hpp"
#include "app/wire/limits.hpp"

namespace hbsign::app {
namespace {

bool offer_best_so_far(const sign::SearchProgress& progress) {
  forget_interrupt();
  return ask_yes_or_no("Stopped: after " + std::to_string(progress.next) +
                       " trials the best needs " + std::to_string(progress.chain_steps) +
                       " chain steps. Sign with it?")
      .value_or(false);
}

// A key of the local store. It asks for the passphrase only once every other check has passed.
class LocalSigner final : public Signer {
 public:
  LocalSigner(const Arguments& arguments, state::Key key)
      : arguments_{arguments}, key_{std::move(key)} {}

  const state::KeyInfo& key() const override { return key_.info(); }

  state::Order prepare(state::Request request) override {
    return key_.prepare(std::move(request), {.resources = resources_from(arguments_),
                                             .evidence = local_evidence(),
                                             .settle = offer_best_so_far});
  }

  EarlierTries earlier_tries(state::Order& order) override {
    EarlierTries found{order.is_reserved()};
    for (std::size_t item = 0; item < order.request().items.size(); ++item)
      found.items.push_back(earlier_hashes(order, item));
    return found;
  }

  std::uint64_t dry_run(state::Order&) override {
    unlock(arguments_, key_);
    return 0;
  }

  state::ExportedJob export_job(state::Order& order) override {
    return unlock(arguments_, key_).export_job(order);
  }

  void sign(state::Order& order, const Release& release) override {
    unlock(arguments_, key_).sign(order, [&](const state::Signed& made) {
      release(made);
      show_batch_progress(made.item + 1, order.request().items.size());
    });
  }

 private:
  const Arguments& arguments_;
  state::Key key_;
};

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

std::string checked_token(std::string text, const std::string& origin) {
  text.erase(text.find_last_not_of(" \t\r\n") + 1);
  text.erase(0, text.find_first_not_of(" \t\r\n"));
  if (text.empty() || std::ranges::any_of(text, [](unsigned char byte) { return byte < ' '; })) {
    throw Error{Failure::usage, origin + (text.empty() ? " is empty" : " is not one line of text"),
                "give the token alone; is its variable set?"};
  }
  return text;
}

std::string github_token(const std::string& audience) {
  const std::string url = environment("ACTIONS_ID_TOKEN_REQUEST_URL");
  const char* const secret = "ACTIONS_ID_TOKEN_REQUEST_TOKEN";
  const std::string answer = HttpClient{std::nullopt, stop_if_interrupted}.fetch(
      {.url =
           url + (url.find('?') == url.npos ? "?" : "&") + "audience=" + percent_encoded(audience),
       .token = checked_token(environment(secret), secret),
       .timeout = std::chrono::seconds{30}});
  return checked_token(text_at(object_or_null(answer), "value").value_or(""),
                       "the token from GitHub");
}

// A file is read at each try, since it may have been renewed. A pipe can be read only once.
std::function<std::string()> token_from(const Arguments& arguments) {
  if (const auto path = arguments.text("--token-file")) {
    const auto read = [file = *path] {
      return checked_token(read_text(file, "token file", limits::text_file),
                           "the token file " + in_quotes(file));
    };
    if (*path != "-" && std::filesystem::is_regular_file(*path)) return read;
    return [token = read()] { return token; };
  }
  if (!environment("HBSIGN_TOKEN").empty())
    return [] { return checked_token(environment("HBSIGN_TOKEN"), "HBSIGN_TOKEN"); };
  if (environment("ACTIONS_ID_TOKEN_REQUEST_URL").empty()) {
    throw Error{Failure::denied, "--server needs a token, and there is none",
                "give --token-file or set HBSIGN_TOKEN; a GitHub job needs the permission "
                "\"id-token: write\""};
  }
  return [audience = arguments.text("--audience").value_or("hbsign")] {
    return github_token(audience);
  };
}

}  // namespace

std::vector<Option> with_server_options(std::vector<Option> options) {
  options.insert(
      options.end(),
      {{.name = "--server",
        .value_name = "URL",
        .help = "Ask this signing service, and open no store",
        .environment = "HBSIGN_SERVER"},
       {"--token-file", "FILE",
        "The token for --server (default: $HBSIGN_TOKEN, or a GitHub job's own)"},
       {.name = "--audience",
        .value_name = "NAME",
        .help = "The audience that a GitHub job asks its token for (default: hbsign)",
        .environment = "HBSIGN_AUDIENCE"},
       {.name = "--server-ca",
        .value_name = "FILE",
        .help = "The CA certificate of --server (default: $SSL_CERT_FILE, or the system's)",
        .environment = "HBSIGN_SERVER_CA"}});
  return options;
}

bool uses_server(const Arguments& arguments) {
  const bool store_typed = arguments.is_typed("--store");
  if (arguments.is_typed("--server") || (arguments.has("--server") && !store_typed)) return true;
  if (!store_typed && std::getenv("HBSIGN_SERVER") != nullptr) {
    throw Error{Failure::usage,
                environment("HBSIGN_SERVER").empty()
                    ? "HBSIGN_SERVER is set but empty"
                    : "HBSIGN_SERVER is set, but this command signs with a local key only",
                "unset it if you mean to use a local store"};
  }
  if (!arguments.has("--store") && !environment("HBSIGN_TOKEN").empty()) {
    throw Error{Failure::usage, "HBSIGN_TOKEN is set, but no service is named",
                "set HBSIGN_SERVER, or unset the token to use the local store"};
  }
  arguments.refuse({"--token-file", "--wait"}, "is for --server",
                   "name the service; is HBSIGN_SERVER set?");
  return false;
}

Remote remote_from(const Arguments& arguments) {
  const std::string url = arguments.required("--server");
  check_url(url, "--server");
  const std::optional<std::string> ca_file = arguments.text("--server-ca");
  return {url, ca_file ? ca_file : ca_file_of_environment(), token_from(arguments),
          command_hooks()};
}

std::unique_ptr<Signer> open_signer(const Arguments& arguments) {
  const std::string name = arguments.required("--key");
  resources_from(arguments);  // A service uses its own, but a wrong option is still an error.
  std::unique_ptr<Signer> signer;
  if (uses_server(arguments)) {
    signer = std::make_unique<RemoteSigner>(remote_from(arguments), name,
                                            arguments.duration("--wait"), show_batch_progress);
  } else {
    signer = std::make_unique<LocalSigner>(arguments, open_store(arguments).key(name));
  }
  check_allowed(arguments, signer->key().parameters);
  return signer;
}

void sign_or_say_how_to_resume(const Signer& signer, const state::Order& order,
                               const std::function<void(OutputBatch&)>& work) try {
  OutputBatch::run(work);
  warn_of_risks(order.key());
} catch (const Error& error) {
  if (error.failure() != Failure::retry && error.failure() != Failure::interrupted) throw;
  throw error.with_hint(signer.how_to_resume(order));
}

}  // namespace hbsign::app
