// One index's row, from its reservation through its tuned digest to its signature.
#pragma once

#include "core/sign/signer.hpp"
#include "state/store/key_record.hpp"

namespace hbsign::state {

struct ReservationRecord {
  std::uint64_t index;
  std::string request_id;
  Bytes request;       // The order's fingerprint.
  std::uint64_t item;  // Its place among the request's files.
  std::string file;
  Bytes sha256;
  std::optional<CounterPlace> tuned;
  Bytes draft = {};  // See Item::drafted_from. In the row it follows the fingerprint, with a tag.

  // Set when a tuned digest is bound; `digest` also when a seed signs an untuned one.
  Counter counter = {};
  std::uint64_t trials = 0;
  Bytes digest = {};

  // Set when the signature is recorded.
  std::uint32_t chain_steps = 0;
  Bytes signature = {};

  Bytes body() const;  // The draft without its tag.
  bool is_signed() const { return !signature.empty(); }
  bool is_void(const KeyRecord& key) const { return !is_signed() && index < key.void_below; }
  std::optional<sign::Binding> binding() const;
  sign::Signature recorded() const {
    return {sign::SignatureIndex{index}, digest, signature, chain_steps};
  }
};

// All of these throw Error for a damaged row.
std::optional<ReservationRecord> find_reservation(Database& database, const KeyInfo& key,
                                                  std::uint64_t index);
std::vector<std::uint64_t> indices_of(Database& database, const KeyInfo& key,
                                      const std::string& request_id);

// Up to `limit` rows, in order from `index` on.
std::vector<ReservationRecord> reservations_from(Database& database, const KeyInfo& key,
                                                 std::uint64_t index, std::uint64_t limit);

void save_reservation(Database& database, const KeyInfo& key, const ReservationRecord& record);

// For a witness to keep, and back.
Bytes encode_reservation(const ReservationRecord& record);
std::optional<ReservationRecord> decode_reservation(ByteView bytes);

}  // namespace hbsign::state
