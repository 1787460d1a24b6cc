#include "app/cli/passphrase.hpp"

#include <algorithm>
#include <cstdlib>

#include "app/cli/input.hpp"
#include "app/cli/report.hpp"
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

std::optional<Secret> without_asking(const Arguments& arguments, const PassphraseSource& source) {
  if (const auto path = arguments.text(source.option)) {
    constexpr std::size_t max_file = 2 * (max_passphrase + 3);  // In UTF-16, with mark and CRLF.
    Secret file = read_secret_file(*path, "passphrase file", max_file + 1);
    if (file.size() > max_file) throw too_long();
    return one_line(file);
  }
  char* const inherited = std::getenv(source.variable.c_str());
  if (inherited == nullptr || *inherited == '\0') return std::nullopt;
  const ByteView value = bytes_of(inherited);
  Secret text(value.begin(), value.end());
  wipe(inherited, value.size());
  return one_line(text);
}

Secret typed(const std::string& question, const std::string& name, const std::string& hint) {
  if (std::optional<Secret> answer = ask(question, Echo::off)) return one_line(*answer);
  throw Error{Failure::passphrase,
              "key " + in_quotes(name) + " needs a passphrase, and there is no terminal to ask at",
              hint};
}

}  // namespace

void with_passphrase(const Arguments& arguments, const std::string& name,
                     const std::function<void(const std::function<Secret()>&)>& use) {
  constexpr int most_tries = 3;
  int tries = 0;
  const auto passphrase = [&] {
    if (std::optional<Secret> given = without_asking(arguments, usual_source)) return *given;
    ++tries;
    return typed("Passphrase for " + in_quotes(name) + ": ", name,
                 "give --passphrase-file or set HBSIGN_PASSPHRASE");
  };
  for (;;) {
    try {
      return use(passphrase);
    } catch (const Error& error) {
      if (error.reason() != Reason::wrong_passphrase || tries == 0 || tries == most_tries) throw;
      warn(error.what());
    }
  }
}

std::optional<Secret> choose_passphrase(const Arguments& arguments, const std::string& name,
                                        const PassphraseSource& source) {
  if (arguments.has("--no-passphrase")) {
    if (!arguments.has(source.option)) return std::nullopt;
    throw Error{Failure::usage, "--no-passphrase contradicts " + source.option, "give only one"};
  }
  if (std::optional<Secret> given = without_asking(arguments, source)) return given;
  const std::string hint =
      "give " + source.option + ", set " + source.variable + ", or add --no-passphrase";
  Secret first = typed("New passphrase for " + in_quotes(name) + ": ", name, hint);
  if (first != typed("The same again: ", name, hint)) {
    throw Error{Failure::passphrase, "the two passphrases differ", "run the command again"};
  }
  return first;
}

Option no_passphrase_option() {
  return {"--no-passphrase", "", "Keep the seed unsealed: whoever reads the store can sign",
          Takes::nothing};
}

}  // namespace hbsign::app
