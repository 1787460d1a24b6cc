#include "state/secret/custody.hpp"

#include <algorithm>

#include "core/support/error.hpp"
#include "core/support/printable.hpp"
#include "formats/format.hpp"
#include "state/secret/cipher.hpp"

namespace hbsign::state {
namespace {

// Auditors tell people apart by these names, and NAME=FILE ends one at its first "=".
void check_custodian_name(const std::string& name) {
  constexpr std::size_t longest = 64;
  if (!name.empty() && name.size() <= longest && printable(name) == name &&
      name.find_first_of("=,\"") == std::string::npos && name.front() != ' ' &&
      name.back() != ' ') {
    return;
  }
  throw Error{Failure::usage, "a custodian cannot be named " + in_quotes(name),
              "use 1 to " + std::to_string(longest) +
                  " bytes of printable text, with no equals sign, comma or quotation mark, and no "
                  "space at either end"};
}

}  // namespace

std::vector<std::string> Custody::names() const {
  std::vector<std::string> names;
  names.reserve(custodians.size());
  for (const Custodian& custodian : custodians) names.push_back(custodian.name);
  return names;
}

std::string Custody::in_words() const {
  std::vector<std::string> quoted = names();
  for (std::string& name : quoted) name = in_safe_quotes(name);
  return std::to_string(quorum) + " of " + formats::in_words(quoted, "and");
}

const Custodian& Custody::named(const std::string& key, const std::string& name) const {
  const auto found = std::ranges::find(custodians, name, &Custodian::name);
  if (found != custodians.end()) return *found;
  throw Error{
      Failure::passphrase, in_quotes(name) + " is no custodian of key " + in_quotes(key),
      quorum == 0 ? "the key has none, so leave --custodian out" : "it needs " + in_words()};
}

void Custody::check_present(const std::string& key, const std::vector<std::string>& present) const {
  for (const std::string& name : present) {
    if (std::ranges::count(present, named(key, name).name) == 1) continue;
    throw Error{Failure::passphrase, "custodian " + in_quotes(name) + " is named twice",
                "each counts once, and key " + in_quotes(key) + " needs " + in_words()};
  }
}

void Custody::check_quorum(const std::string& key, const std::vector<std::string>& present) const {
  check_present(key, present);
  if (present.size() >= quorum) return;
  throw Error{Failure::passphrase,
              "key " + in_quotes(key) + " needs " + in_words() + ", and " +
                  std::to_string(present.size()) + (present.size() == 1 ? " is" : " are") +
                  " present",
              "give --custodian NAME for each, or --custodian NAME=FILE; nothing was spent"};
}

Custody CustodyChange::applied_to(Custody custody) const {
  for (const std::string& name : remove) {
    const auto leaves = [&](const Custodian& custodian) { return custodian.name == name; };
    if (std::erase_if(custody.custodians, leaves) == 1) continue;
    throw Error{Failure::usage, "there is no custodian " + in_quotes(name) + " to remove",
                "\"hbsign status NAME\" lists them"};
  }
  if (custody.custodians.size() + add.size() > max_custodians) {
    throw Error{Failure::usage,
                "a key can have at most " + std::to_string(max_custodians) + " custodians",
                "name fewer"};
  }
  for (const std::string& name : add) {
    check_custodian_name(name);
    if (std::ranges::count(custody.custodians, name, &Custodian::name) > 0) {
      throw Error{Failure::usage, in_quotes(name) + " would be a custodian twice",
                  "name each once; to change a custodian's passphrase, remove and add that name in "
                  "one \"hbsign key custodians\""};
    }
    custody.custodians.push_back({name, new_scrypt_settings()});
  }

  const std::string count = std::to_string(custody.custodians.size());
  if (custody.custodians.empty()) {
    throw Error{Failure::usage, "the key would have no custodians", "name at least one"};
  }
  custody.quorum = quorum.value_or(custody.quorum);
  if (custody.quorum == 0) {
    throw Error{Failure::usage, "custodians need a quorum",
                "say with --quorum how many of the " + count + " must be present"};
  }
  if (custody.quorum > custody.custodians.size()) {
    throw Error{Failure::usage,
                "a quorum of " + std::to_string(custody.quorum) + " is more than the " + count +
                    " whom the key would have",
                "name more custodians, or give a lower --quorum"};
  }
  return custody;
}

}  // namespace hbsign::state
