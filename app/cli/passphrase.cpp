#include "app/cli/passphrase.hpp"

#include <algorithm>
#include <cstdlib>

#include "app/cli/input.hpp"
#include "app/cli/report.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/terminal.hpp"
#include "core/support/error.hpp"
#include "core/support/text.hpp"

namespace hbsign::app {
namespace {

constexpr std::size_t max_passphrase = 4096;

Error too_long() {
  return {Failure::passphrase,
          "the passphrase is larger than " + std::to_string(max_passphrase) + " bytes",
          "check that this is the right file"};
}

// What an editor or shell adds around the one line is no part of it. Windows PowerShell writes
// UTF-16, and only ASCII is certain there: other characters depend on the console's code page.
Secret one_line(const Secret& file) {
  const auto is_unfit = [&](auto byte) { return byte == 0 || (byte >= 0x80 && is_utf16(file)); };
  Secret text = to_utf8(file).value_or(Secret{0});
  if (std::ranges::any_of(text, is_unfit) || (is_utf16(file) && file.size() % 2 != 0)) {
    throw Error{Failure::passphrase, "the passphrase file is binary, or UTF-16 and not plain ASCII",
                "save it as UTF-8"};
  }
  while (!text.empty() && (text.back() == '\n' || text.back() == '\r')) text.pop_back();
  if (text.empty() || text_of(text).find_first_of("\r\n") != std::string_view::npos) {
    throw Error{Failure::passphrase,
                text.empty() ? "the passphrase is empty" : "the passphrase has more than one line",
                "give it as exactly one line of text"};
  }
  if (text.size() > max_passphrase) throw too_long();
  return text;
}

Secret from_file(const std::string& path) {
  constexpr std::size_t max_file = 2 * (max_passphrase + 3);  // In UTF-16, with mark and CRLF.
  const Secret file = read_secret_file(path, "passphrase file", max_file + 1);
  if (file.size() > max_file) throw too_long();
  return one_line(file);
}

std::optional<Secret> without_asking(const Arguments& arguments, const PassphraseSource& source) {
  if (const auto path = arguments.text(source.option)) return from_file(*path);
  char* const inherited = std::getenv(source.variable.c_str());
  if (inherited == nullptr || *inherited == '\0') return std::nullopt;
  const ByteView value = bytes_of(inherited);
  Secret text(value.begin(), value.end());
  wipe(inherited, value.size());
  return one_line(text);
}

// `whose` is like: for "release".
Secret typed(const std::string& question, const std::string& whose, const std::string& hint) {
  if (std::optional<Secret> answer = ask(question + " " + whose + ": ", Echo::off))
    return one_line(*answer);
  throw Error{Failure::passphrase,
              (question.starts_with("New") ? "a new passphrase " : "the passphrase ") + whose +
                  " is needed, and there is no terminal to ask at",
              hint};
}

Secret typed_twice(const std::string& whose, const std::string& hint) {
  Secret first = typed("New passphrase", whose, hint);
  if (first != typed("The same again, the passphrase", whose, hint)) {
    throw Error{Failure::passphrase, "the two passphrases differ", "run the command again"};
  }
  return first;
}

std::string of_custodian(const std::string& name, const std::string& key) {
  return "of custodian " + in_quotes(name) + " for " + in_quotes(key);
}

std::string give_file(const std::string& name) {
  return "give it in a file, as " + in_quotes(name + "=FILE");
}

}  // namespace

std::vector<CustodianOption> custodians_of(const Arguments& arguments, const std::string& option) {
  const std::vector<std::string> values = arguments.all(option);
  return {values.begin(), values.end()};
}

std::vector<std::string> names_of(const std::vector<CustodianOption>& custodians) {
  std::vector<std::string> names(custodians.size());
  std::ranges::transform(custodians, names.begin(), &CustodianOption::name);
  return names;
}

CustodianOption::CustodianOption(const std::string& value)
    : name{value.substr(0, value.find('='))} {
  if (name != value) file = value.substr(name.size() + 1);
  if (file && file->empty()) {
    throw Error{Failure::usage, "the file of custodian " + in_quotes(name) + " has an empty name",
                "give one, or leave the \"=\" out to be asked; is its variable set?"};
  }
}

Secret CustodianOption::passphrase(const std::string& key) const {
  return file ? from_file(*file) : typed("Passphrase", of_custodian(name, key), give_file(name));
}

Secret CustodianOption::new_passphrase(const std::string& key) const {
  return file ? from_file(*file) : typed_twice(of_custodian(name, key), give_file(name));
}

void with_passphrase(const Arguments& arguments, const std::string& name,
                     const std::function<void(const state::Credentials&)>& use) {
  constexpr int most_tries = 3;
  std::map<std::string, int> tries;  // Typed, by custodian. The only passphrase has no name.
  const std::vector<CustodianOption> present = custodians_of(arguments, "--custodian");

  const auto from_usual_source = [&](const std::string& question, const std::string& whose) {
    state::Custody{}.check_quorum(name, names_of(present));
    if (std::optional<Secret> given = without_asking(arguments, usual_source)) return *given;
    ++tries[""];
    return typed(question, whose, "give --passphrase-file or set HBSIGN_PASSPHRASE");
  };
  state::Credentials credentials{
      [&] { return from_usual_source("Passphrase", "for " + in_quotes(name)); }};
  credentials.pin = [&] { return from_usual_source("PIN", "of the token of " + in_quotes(name)); };
  std::vector<state::PassphraseKey> keys;  // Only a custodian who slipped is asked again.
  credentials.custodians = [&](const state::Custody& custody) {
    custody.check_quorum(name, names_of(present));
    std::vector<state::CustodianPassphrase> given;
    for (const CustodianOption& one : present) {
      if (std::ranges::count(keys, one.name, &state::Custodian::name) > 0) continue;
      if (!one.file) ++tries[one.name];
      given.push_back({custody.named(name, one.name), one.passphrase(name)});
    }
    std::ranges::move(state::derive_keys(given, resources_from(arguments).threads),
                      std::back_inserter(keys));
    return keys;
  };

  for (;;) {
    try {
      return use(credentials);
    } catch (const Error& error) {
      if (error.reason() != Reason::wrong_passphrase) throw;
      if (const int so_far = tries[error.subject()]; so_far == 0 || so_far == most_tries) throw;
      std::erase_if(keys, [&](const state::Custodian& one) { return one.name == error.subject(); });
      warn(error.what());
    }
  }
}

bool offers_passphrase(const Arguments& arguments) {
  const char* const inherited = std::getenv(usual_source.variable.c_str());
  return arguments.has("--custodian") || arguments.has(usual_source.option) ||
         (inherited != nullptr && *inherited != '\0');
}

std::optional<Secret> choose_passphrase(const Arguments& arguments, const std::string& name,
                                        const PassphraseSource& source) {
  arguments.refuse_both("--no-passphrase", source.option);
  if (arguments.has("--no-passphrase")) return std::nullopt;
  if (std::optional<Secret> given = without_asking(arguments, source)) return given;
  const std::string hint =
      "give " + source.option + ", set " + source.variable + ", or add --no-passphrase";
  return typed_twice("for " + in_quotes(name), hint);
}

void with_pin(const Arguments& arguments, const std::string& name,
              const std::function<void(const state::Credentials&)>& use) {
  arguments.refuse({"--no-passphrase", "--custodian", "--quorum"}, "contradicts --hsm",
                   "leave it out, since only the token's PIN opens a key in an HSM");
  with_passphrase(arguments, name, use);
}

state::CustodyChange custody_change(const Arguments& arguments, const std::string& adding) {
  return {names_of(custodians_of(arguments, adding)), arguments.all("--remove"),
          arguments.number("--quorum", 1, state::max_custodians)};
}

state::Lock changed_lock(const Arguments& arguments, const std::string& adding,
                         const std::string& name, const state::Lock& lock) {
  const std::vector<CustodianOption> added = custodians_of(arguments, adding);
  const auto new_passphrase = [&](const std::string& custodian) {
    return std::ranges::find(added, custodian, &CustodianOption::name)->new_passphrase(name);
  };
  return lock.changed(custody_change(arguments, adding), new_passphrase,
                      resources_from(arguments).threads);
}

state::NewPassphrase choose_lock(const Arguments& arguments, const std::string& name) {
  if (!arguments.has("--custodian") && !arguments.has("--quorum"))
    return [=] { return state::Lock{choose_passphrase(arguments, name)}; };
  custody_change(arguments, "--custodian").applied_to({});
  arguments.refuse({"--no-passphrase", "--passphrase-file"}, "contradicts --custodian",
                   "give only one");
  return [=] { return changed_lock(arguments, "--custodian", name, {}); };
}

}  // namespace hbsign::app
