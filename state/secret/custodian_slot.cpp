#include "state/secret/custodian_slot.hpp"

#include "core/support/error.hpp"
#include "state/secret/cipher.hpp"
#include "state/secret/shamir.hpp"
#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

constexpr std::size_t cells_per_custodian = 3;

}  // namespace

CustodianSlot CustodianSlot::make(const Secret& data_key, const Lock& lock) {
  CustodianSlot slot{lock.custody(), {}};
  const std::vector<Secret> shares = make_shares(data_key, lock.quorum, lock.keys.size());
  for (std::size_t at = 0; at < shares.size(); ++at)
    slot.shares.push_back(encrypt(lock.keys[at].key, bytes_of(lock.keys[at].name), shares[at]));
  return slot;
}

Bytes CustodianSlot::body() const {
  Cells cells{custody.quorum};
  for (std::size_t at = 0; at < shares.size(); ++at) {
    const Custodian& custodian = custody.custodians[at];
    cells.insert(cells.end(), {custodian.name, custodian.settings, shares[at]});
  }
  return encode(cells);
}

std::optional<CustodianSlot> CustodianSlot::read(ByteView body) try {
  const Cells cells = decode(body).value_or(Cells{});
  if (cells.size() % cells_per_custodian != 1) return std::nullopt;
  CustodianSlot slot{Custody{{}, std::get<std::uint64_t>(cells[0])}, {}};
  for (std::size_t at = 1; at < cells.size(); at += cells_per_custodian) {
    slot.custody.custodians.push_back(
        {std::get<std::string>(cells[at]), std::get<Bytes>(cells[at + 1])});
    slot.shares.push_back(std::get<Bytes>(cells[at + 2]));
  }
  const std::size_t count = slot.shares.size();
  if (slot.custody.quorum == 0 || slot.custody.quorum > count || count > max_custodians)
    return std::nullopt;
  return slot;
} catch (const std::bad_variant_access&) {
  return std::nullopt;
}

Secret CustodianSlot::share_of(const std::string& key, const PassphraseKey& present) const {
  const auto at =
      static_cast<std::size_t>(&custody.named(key, present.name) - custody.custodians.data());
  const std::optional<Secret> share = decrypt(present.key, bytes_of(present.name), shares[at]);
  if (share && share->size() == 1 + cipher_key_size) return *share;
  throw Error{
      Failure::passphrase,
      "wrong passphrase of custodian " + in_quotes(present.name) + " for key " + in_quotes(key),
      "check what that custodian typed, or their file; nothing was spent", Reason::wrong_passphrase,
      present.name};
}

Secret CustodianSlot::data_key(const std::string& key,
                               const std::vector<PassphraseKey>& present) const {
  custody.check_quorum(key, Custody{{present.begin(), present.end()}}.names());
  std::vector<Secret> opened;
  opened.reserve(present.size());
  for (const PassphraseKey& one : present) opened.push_back(share_of(key, one));
  return combine_shares(opened);
}

}  // namespace hbsign::state
