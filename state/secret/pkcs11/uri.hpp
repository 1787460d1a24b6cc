// The name of a key in a token (RFC 7512), as p11-kit reads it.
#pragma once

#include <map>
#include <memory>
#include <string>

#include "core/support/secret.hpp"
#include "state/secret/pkcs11/numbers.hpp"

struct p11_kit_uri;

namespace hbsign::state::pkcs11 {

using Attributes = std::map<CK_ATTRIBUTE_TYPE, Secret>;

class Uri {
 public:
  // Throws Error unless it names an object, and neither a PIN nor a module: a URI is kept in the
  // store, which others may read and write. The errors do not quote it.
  explicit Uri(std::string text);

  const std::string& text() const { return text_; }
  const Attributes& names() const { return names_; }  // CKA_LABEL, CKA_ID or both.

  bool matches(const CK_INFO& module, CK_SLOT_ID id, const CK_SLOT_INFO& slot,
               const CK_TOKEN_INFO& token) const;

 private:
  std::string text_;
  std::shared_ptr<p11_kit_uri> parsed_;
  Attributes names_;
};

std::string words_for(CK_RV outcome);  // p11-kit's, and the number.

}  // namespace hbsign::state::pkcs11
