// The slot of a seal that any quorum of custodians opens. It holds a share of the data key for
// each, encrypted under that custodian's passphrase.
#pragma once

#include "state/secret/passphrase.hpp"

namespace hbsign::state {

struct CustodianSlot {
  Custody custody;
  std::vector<Bytes> shares;  // In the custodians' order.

  static CustodianSlot make(const Secret& data_key, const Lock& lock);
  static std::optional<CustodianSlot> read(ByteView body);  // Nothing if it is malformed.
  Bytes body() const;

  // These throw Error for a wrong passphrase, and name `key` in it.
  Secret share_of(const std::string& key, const PassphraseKey& present) const;

  // Also for too few. Only the seal's box can tell whether the result is the true data key.
  Secret data_key(const std::string& key, const std::vector<PassphraseKey>& present) const;
};

}  // namespace hbsign::state
