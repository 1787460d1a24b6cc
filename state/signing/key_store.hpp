// The life of an index: reserved, bound to a tuned digest, recorded with its signature.
// Each step is one KeyChange, and where two processes race the first one wins.
#pragma once

#include <variant>

#include "core/sign/signer.hpp"
#include "state/signing/reservation_record.hpp"
#include "state/store.hpp"

namespace hbsign::state {

// One call of `sign`.
struct Request {
  struct Item {
    std::string file;
    Sha256Digest sha256;
  };

  std::string id;
  std::string format;
  std::optional<CounterPlace> tuned;
  std::vector<Item> items;
  Cells options;  // Everything else that decides the signed bytes.

  Bytes fingerprint() const;  // Of all but the id and the files' names.
};

// For a call that names no id of its own.
std::string fresh_request_id();

// A signature that is safe to release.
struct Recorded {
  sign::Signature signature;
  std::optional<sign::Binding> binding;
};

using Claim = std::variant<sign::Reservation, Recorded>;

// How far a search has got.
struct Checkpoint {
  sign::SearchProgress progress;
  std::uint64_t elapsed_ms;
};

class KeyStore {
 public:
  KeyStore(Store& store, const std::string& name) : store_{store}, key_{store.key(name)} {}

  const KeyRecord& key() const { return key_; }  // As of the last call.

  // Throws what reserve() would throw, and spends nothing. Returns what earlier tries of the
  // request left for each item; that may be compared with files, but not released.
  std::vector<std::optional<ReservationRecord>> check(const Request& request);

  // Takes an index for each item, or for none. An item that an earlier try of the request
  // reserved or signed gets that index again.
  std::vector<Claim> reserve(const Request& request);

  // The result has `binding`, or the one that another try of the request committed first.
  sign::Reservation bind(sign::Reservation reservation, const sign::Binding& binding);

  Recorded record(const sign::Signature& signature);

  // Checkpoints decide nothing about an index, so they are neither logged nor witnessed.
  std::optional<Checkpoint> load_checkpoint(sign::SignatureIndex index, const sign::SearchJob& job);
  void save_checkpoint(sign::SignatureIndex index, const sign::SearchJob& job,
                       const Checkpoint& checkpoint);

 private:
  std::vector<std::optional<ReservationRecord>> plan(KeyChange& change, const Request& request);
  ReservationRecord pending(KeyChange& change, sign::SignatureIndex index);
  void commit(KeyChange& change);
  sign::Reservation reservation_of(const ReservationRecord& record) const;

  Store& store_;
  KeyRecord key_;
};

}  // namespace hbsign::state
