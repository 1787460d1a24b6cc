#include "state/store/reservation_record.hpp"

#include "state/store/schema.hpp"
#include "state/store/sql/encoding.hpp"

namespace hbsign::state {
namespace {

std::string place_name(std::optional<CounterPlace> place) {
  return !place ? "no" : *place == CounterPlace::message ? "message" : "randomizer";
}

std::optional<CounterPlace> place_named(const std::string& name) {
  if (name == "no") return std::nullopt;
  return name == "message" ? CounterPlace::message : CounterPlace::randomizer;
}

ReservationRecord reservation_in(const Row& row) {
  const Bytes request = row.bytes("request");
  const std::size_t fingerprint_size = std::min(request.size(), sizeof(Sha256Digest));
  return {.index = row.number("signature_index"),
          .request_id = row.user_text("request_id"),
          .request = to_bytes(ByteView{request}.first(fingerprint_size)),
          .item = row.number("item"),
          .file = row.user_text("file"),
          .sha256 = row.bytes("sha256"),
          .tuned = place_named(row.text("tuned")),
          .draft = to_bytes(ByteView{request}.subspan(fingerprint_size)),
          .counter = Counter{row.number("counter")},
          .trials = row.number("trials"),
          .digest = row.bytes("digest"),
          .chain_steps = static_cast<std::uint32_t>(row.number("chain_steps")),
          .signature = row.bytes("signature")};
}

Cells reservation_cells(const ReservationRecord& record) {
  Bytes request = record.request;
  append(request, record.draft);
  return {record.index,
          user_text(record.request_id),
          request,
          record.item,
          user_text(record.file),
          record.sha256,
          place_name(record.tuned),
          static_cast<std::uint64_t>(record.counter),
          record.trials,
          record.digest,
          std::uint64_t{record.chain_steps},
          record.signature};
}

// $1 in `clauses` is the key's id.
std::vector<ReservationRecord> load_reservations(Database& database, const KeyInfo& key,
                                                 const std::string& clauses, Cells values) {
  values.emplace(values.begin(), key.id);
  std::vector<ReservationRecord> records;
  for (const Row& row :
       schema().reservations.get(database, "WHERE key_id = $1 AND " + clauses, values)) {
    if (row.number("key_id") != key.id) throw damaged("a reservation");
    records.push_back(reservation_in(row));
  }
  return records;
}

}  // namespace

Bytes ReservationRecord::body() const {
  return to_bytes(
      ByteView{draft}.first(draft.size() - std::min(draft.size(), sizeof(Sha256Digest))));
}

std::optional<sign::Binding> ReservationRecord::binding() const {
  if (!tuned || digest.empty()) return std::nullopt;
  return sign::Binding{counter, trials, digest};
}

std::optional<ReservationRecord> find_reservation(Database& database, const KeyInfo& key,
                                                  std::uint64_t index) {
  std::vector<ReservationRecord> found =
      load_reservations(database, key, "signature_index = $2", {index});
  if (found.empty()) return std::nullopt;
  if (found[0].index != index) throw damaged("a reservation");
  return std::move(found[0]);
}

std::vector<std::uint64_t> indices_of(Database& database, const KeyInfo& key,
                                      const std::string& request_id) {
  std::vector<std::uint64_t> indices;
  for (const Row& row :
       database.execute("SELECT signature_index FROM " + schema().reservations.name +
                            " WHERE key_id = $1 AND request_id = $2",
                        {key.id, user_text(request_id)})) {
    indices.push_back(row.number("signature_index"));
  }
  return indices;
}

std::vector<ReservationRecord> reservations_from(Database& database, const KeyInfo& key,
                                                 std::uint64_t index, std::uint64_t limit) {
  return load_reservations(database, key, "signature_index >= $2 ORDER BY signature_index LIMIT $3",
                           {index, limit});
}

void save_reservation(Database& database, const KeyInfo& key, const ReservationRecord& record) {
  Cells cells = reservation_cells(record);
  cells.emplace(cells.begin(), key.id);
  schema().reservations.put(database, std::move(cells));
}

Bytes encode_reservation(const ReservationRecord& record) {
  return encode(reservation_cells(record));
}

std::optional<ReservationRecord> decode_reservation(ByteView bytes) try {
  if (bytes.empty()) return std::nullopt;
  return reservation_in(schema().reservations.row_without_key_id(decode(bytes).value_or(Cells{})));
} catch (const Error&) {
  return std::nullopt;
}

}  // namespace hbsign::state
