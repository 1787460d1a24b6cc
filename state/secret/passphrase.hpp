// Passphrases, the locks that are made of them, and how the library asks for both.
#pragma once

#include <concepts>
#include <functional>
#include <optional>

#include "core/support/secret.hpp"
#include "state/secret/custody.hpp"

namespace hbsign::state {

inline constexpr std::size_t passphrase_key_size = 32;

// What scrypt made of one passphrase. The name is empty for a key's only passphrase.
struct PassphraseKey : Custodian {
  Secret key;
};

struct CustodianPassphrase : Custodian {
  Secret passphrase;
};

// Runs scrypt for up to four of them at once, in 32 MiB each. Throws Error.
std::vector<PassphraseKey> derive_keys(const std::vector<CustodianPassphrase>& passphrases,
                                       unsigned threads);

// Who can open a seal: anyone, whoever knows its one passphrase, or a quorum of custodians.
struct Lock {
  Lock(std::nullopt_t = std::nullopt) {}
  Lock(const std::optional<Secret>& new_passphrase);  // Throws Error for one that is too short.

  // With the custodians that `change` leaves. Only those whom it adds are asked for a passphrase.
  Lock changed(const CustodyChange& change,
               const std::function<Secret(const std::string& name)>& new_passphrase,
               unsigned threads) const;

  bool is_open() const { return keys.empty(); }
  Custody custody() const;

  std::vector<PassphraseKey> keys;
  std::uint64_t quorum = 0;  // Of custodians, if it has any.
};

using Passphrase = std::function<Secret()>;
using NewPassphrase = std::function<Lock()>;

// What a caller has to open a seal with. Each is asked for only if the seal needs it, and only
// after every check that can be made without it.
struct Credentials {
  Credentials(std::nullptr_t = nullptr) {}
  template <std::invocable Ask>
  Credentials(Ask ask) : passphrase{std::move(ask)} {}

  Passphrase passphrase;
  Passphrase pin;  // Of a token. If it is null, the passphrase serves.
  std::function<std::vector<PassphraseKey>(const Custody&)> custodians;  // Those who are present.
};

}  // namespace hbsign::state
