#include "app/cli/passphrase.hpp"

#include <algorithm>
#include <cstdlib>

#include "app/cli/input.hpp"
#include "app/cli/terminal.hpp"
#include "core/support/error.hpp"

namespace hbsign::app {
namespace {

constexpr std::size_t max_passphrase = 4096;

Error too_long() {
  return {Failure::passphrase,
          "the passphrase is larger than " + std::to_string(max_passphrase) + " bytes",
          "check that this is the right file"};
}

// Windows PowerShell writes UTF-16. Only ASCII has one certain UTF-8 form there, since what it did
// to other characters depends on the console's code page.
Secret ascii_from_utf16(const Secret& file, bool marked) {
  const std::size_t low = file[0] == (marked ? 0xfe : 0) ? 1 : 0;
  Secret text;
  for (std::size_t at = marked ? 2 : 0; at < file.size(); at += 2) {
    if (at + 1 == file.size() || file[at + 1 - low] != 0 || file[at + low] == 0 ||
        file[at + low] >= 0x80) {
      throw Error{Failure::passphrase,
                  "the passphrase file is binary, or UTF-16 and not plain ASCII",
                  "save it as UTF-8"};
    }
    text.push_back(file[at + low]);
  }
  return text;
}

// What an editor or shell adds around the one line is no part of it.
Secret one_line(Secret text) {
  const bool marked =
      text_of(text).starts_with("\xff\xfe") || text_of(text).starts_with("\xfe\xff");
  if (marked || std::ranges::count(text, 0) != 0) text = ascii_from_utf16(text, marked);
  if (text_of(text).starts_with("\xef\xbb\xbf")) text.erase(text.begin(), text.begin() + 3);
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
    return one_line(std::move(file));
  }
  char* const inherited = std::getenv(source.variable.c_str());
  if (inherited == nullptr || *inherited == '\0') return std::nullopt;
  const ByteView value = bytes_of(inherited);
  Secret text(value.begin(), value.end());
  wipe(inherited, value.size());
  return one_line(std::move(text));
}

Secret typed(const std::string& question, const std::string& name, const std::string& hint) {
  if (std::optional<Secret> answer = ask(question, Echo::off)) return one_line(std::move(*answer));
  throw Error{Failure::passphrase,
              "key " + in_quotes(name) + " needs a passphrase, and there is no terminal to ask at",
              hint};
}

}  // namespace

Secret read_passphrase(const Arguments& arguments, const std::string& name) {
  if (std::optional<Secret> given = without_asking(arguments, usual_source)) return *given;
  return typed("Passphrase for " + in_quotes(name) + ": ", name,
               "give --passphrase-file or set HBSIGN_PASSPHRASE");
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
