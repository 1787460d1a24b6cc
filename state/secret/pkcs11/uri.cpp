#include "state/secret/pkcs11/uri.hpp"

#include <p11-kit/p11-kit.h>
#include <p11-kit/uri.h>

#include <algorithm>
#include <sstream>

#include "core/support/error.hpp"
#include "core/support/shared_library.hpp"

namespace hbsign::state::pkcs11 {
namespace {

constexpr SharedLibrary p11_kit{"libp11-kit.so.0",
                                "a key in an HSM needs p11-kit; on Debian, install libp11-kit0"};

Error bad_uri(const std::string& fault) {
  return {Failure::usage, "the key's PKCS #11 URI " + fault,
          "write it as 'pkcs11:token=LABEL;object=NAME', in quotes, with %20 for a space"};
}

}  // namespace

Uri::Uri(std::string text)
    : text_{std::move(text)},
      parsed_{LOADED(p11_kit, p11_kit_uri_new)(), LOADED(p11_kit, p11_kit_uri_free)} {
  if (text_.find("pin-value=") != text_.npos || text_.find("pin-source=") != text_.npos ||
      text_.find("pinfile=") != text_.npos) {
    throw Error{Failure::usage, "a PIN has no place in the key's URI, which is stored and shown",
                "give it with --passphrase-file or HBSIGN_PASSPHRASE, or type it at the prompt"};
  }
  if (text_.find('?') != text_.npos) {
    throw Error{Failure::usage, "the key's URI may have no query, the part from \"?\" on",
                "name the module with --hsm-module or HBSIGN_HSM_MODULE"};
  }
  // p11-kit would drop white space, and so name another object.
  const auto is_plain = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (!std::ranges::all_of(text_, is_plain)) throw bad_uri("has a character that needs escaping");
  const int outcome =
      LOADED(p11_kit, p11_kit_uri_parse)(text_.c_str(), P11_KIT_URI_FOR_ANY, parsed_.get());
  if (outcome != P11_KIT_URI_OK) throw bad_uri("is malformed");
  if (LOADED(p11_kit, p11_kit_uri_any_unrecognized)(parsed_.get()) != 0)
    throw bad_uri("has an unknown attribute, or a value that is too long");

  for (const CK_ATTRIBUTE_TYPE type : {CKA_LABEL, CKA_ID}) {
    const CK_ATTRIBUTE* name = LOADED(p11_kit, p11_kit_uri_get_attribute)(parsed_.get(), type);
    if (name == nullptr || name->ulValueLen == 0) continue;
    const auto* const start = static_cast<const std::uint8_t*>(name->pValue);
    names_[type].assign(start, start + name->ulValueLen);
  }
  if (names_.empty()) throw bad_uri("has neither an object nor an id");
}

bool Uri::matches(const CK_INFO& module, CK_SLOT_ID id, const CK_SLOT_INFO& slot,
                  const CK_TOKEN_INFO& token) const {
  const CK_SLOT_ID wanted = LOADED(p11_kit, p11_kit_uri_get_slot_id)(parsed_.get());
  return (wanted == CK_UNAVAILABLE_INFORMATION || wanted == id) &&
         LOADED(p11_kit, p11_kit_uri_match_module_info)(parsed_.get(), &module) != 0 &&
         LOADED(p11_kit, p11_kit_uri_match_slot_info)(parsed_.get(), &slot) != 0 &&
         LOADED(p11_kit, p11_kit_uri_match_token_info)(parsed_.get(), &token) != 0;
}

std::string words_for(CK_RV outcome) {
  std::ostringstream words;
  words << LOADED(p11_kit, p11_kit_strerror)(outcome) << " (0x" << std::hex << outcome << ')';
  return words.str();
}

}  // namespace hbsign::state::pkcs11
