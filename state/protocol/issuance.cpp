#include "state/protocol/issuance.hpp"

#include <map>
#include <nlohmann/json.hpp>
#include <set>

#include "formats/x509/certificate.hpp"
#include "formats/x509/trust.hpp"
#include "state/log/log.hpp"
#include "state/store/connection.hpp"
#include "state/store/reservation_record.hpp"

namespace hbsign::state {
namespace {

// A certificate, request or list that has been signed, or that a retry could still sign.
struct Issued {
  const KeyRecord& range;
  const LogEntry& reserved;
  std::optional<nlohmann::json> evidence;  // Of its `sign` entry. No object in store format 1.
  bool recovered_since;

  bool may_be_list() const {
    return !evidence || (evidence->is_object() && !evidence->contains("subject"));
  }
};

// Newest first, for as long as `visit` returns true.
void read_issued(Database& database, const KeyRecord& range,
                 const std::function<bool(const Issued&)>& visit) {
  std::map<std::uint64_t, std::string> signed_later;
  bool recovered = false;
  read_log_backwards(database, range, [&](const LogEntry& entry) {
    recovered = recovered || entry.event == event::recover;
    if (entry.event == event::sign) signed_later[entry.index] = entry.detail;
    if (entry.event != event::reserve) return true;
    const auto detail = signed_later.extract(entry.index);
    const bool is_void = !detail && recovered;
    if (is_void || entry.detail != name_of(formats::Format::x509)) return true;
    Issued issued{range, entry, std::nullopt, recovered};
    if (detail) issued.evidence.emplace(nlohmann::json::parse(detail.mapped(), nullptr, false));
    return visit(issued);
  });
}

// Its row, if that still holds the body whose hash the log has.
std::optional<ReservationRecord> row_with_body(Database& database, const Issued& issued) {
  auto record = find_reservation(database, issued.range, issued.reserved.index);
  if (record && to_bytes(sha256(record->body())) != issued.reserved.sha256) record.reset();
  return record;
}

std::optional<std::string> serial_of(Database& database, const Issued& issued) {
  if (!issued.evidence) {
    const auto record = row_with_body(database, issued);
    return record ? formats::serial_in(record->body()) : std::nullopt;
  }
  const auto serial = issued.evidence->find("serial");
  if (serial == issued.evidence->end() || !serial->is_string()) return std::nullopt;
  return serial->get<std::string>();
}

Error serial_taken(const std::string& serial, const std::string& by) {
  return {Failure::usage, "the serial number 0x" + serial + " is taken by " + by,
          "choose another, or leave out --serial for a random one; revoking either certificate "
          "would revoke both"};
}

void check_serials(Database& database, const KeyRecord& key, const std::set<std::string>& serials) {
  for (const KeyRecord& range : ranges_of(database, key)) {
    read_issued(database, range, [&](const Issued& issued) {
      const std::optional<std::string> serial = serial_of(database, issued);
      if (!serial || !serials.contains(*serial)) return true;
      throw serial_taken(*serial,
                         "the certificate with index " + std::to_string(issued.reserved.index));
    });
  }
}

struct LoggedList {
  ReservationRecord record;
  formats::ListSummary summary;
  std::uint64_t key_id;  // Of its range.
  LogEntry reserved;
};

// Of each range's last list under this name, the one with the highest number.
std::optional<LoggedList> find_last_list(Database& database, const KeyRecord& key,
                                         const std::string& issuer) {
  std::optional<LoggedList> last;
  for (const KeyRecord& range : ranges_of(database, key)) {
    read_issued(database, range, [&](const Issued& issued) {
      if (!issued.may_be_list()) return true;
      const auto record = row_with_body(database, issued);
      if (!record && issued.evidence && !issued.recovered_since)
        throw damaged("the record of index " + std::to_string(issued.reserved.index));
      const auto list = record ? formats::examine_list(record->body()) : std::nullopt;
      if (!record || !list || list->issuer != issuer) return true;
      if (!last || last->summary.number < list->number)
        last = LoggedList{*record, *list, range.id, issued.reserved};
      return false;
    });
  }
  return last;
}

// Whether a later list may have been lost: with entries of the log, or with its row.
bool may_be_outdated(Database& database, const KeyRecord& key, const LoggedList& last) {
  bool is_lost = false;
  for (const KeyRecord& range : ranges_of(database, key)) {
    const auto is_later = [&](const LogEntry& entry) {
      return range.id == last.key_id ? entry.sequence > last.reserved.sequence
                                     : entry.time_us >= last.reserved.time_us;
    };
    read_log_backwards(database, range, [&](const LogEntry& entry) {
      is_lost = is_lost || (is_later(entry) && entry.is_break());
      return is_later(entry);
    });
    read_issued(database, range, [&](const Issued& issued) {
      if (!is_later(issued.reserved)) return false;
      is_lost = is_lost || (issued.may_be_list() && !row_with_body(database, issued));
      return true;
    });
  }
  return is_lost;
}

constexpr const char* give_published = "give the last list that was published as --previous";

void check_continues(Database& database, const KeyRecord& key, const formats::ListSummary& list,
                     const LoggedList& last) {
  if (list.number > last.summary.number &&
      std::ranges::includes(list.revoked, last.summary.revoked))
    return;
  throw Error{Failure::usage,
              "the list would not continue the last one of " + in_quotes(list.issuer) +
                  ", which has index " + std::to_string(last.record.index) + " and was made as " +
                  in_quotes(last.record.file),
              may_be_outdated(database, key, last)
                  ? give_published
                  : "give that one as --previous or, if its file is lost, use --from-log"};
}

// A certificate that starts later may be meant for a later release.
void check_enclosed_certificates(const std::string& file) {
  const auto doubt =
      formats::doubt_about_dates(bytes_of(file), std::time(nullptr), formats::last_second_of9999);
  if (!doubt) return;
  throw Error{Failure::usage, *doubt + ", so verifiers would refuse the signature",
              "give --cert a current certificate and chain"};
}

}  // namespace

void check_issuance(Database& database, const KeyRecord& key, const Order& order,
                    const DraftCheck& is_authentic) {
  const Request& request = order.request();
  if (request.options.cert && order.unreserved() > 0)
    check_enclosed_certificates(*request.options.cert);
  if (request.format != formats::Format::x509) return;

  std::set<std::string> serials;
  for (std::size_t item = 0; item < request.items.size(); ++item) {
    const formats::Envelope& envelope = order.envelope(item);
    if (order.is_reserved(item) || request.items[item].has_random_serial) continue;
    if (const auto serial = envelope.facts.serial; serial && !serials.insert(*serial).second)
      throw serial_taken(*serial, "another certificate of this call");

    const auto list = formats::examine_list(envelope.message.tail);
    const auto last = list ? find_last_list(database, key, list->issuer) : std::nullopt;
    if (!list || !last) continue;
    // Whoever writes the store can add a list of their own, for the next one to start from.
    if (!is_authentic(last->record))
      throw damaged("the record of index " + std::to_string(last->record.index));
    check_continues(database, key, *list, *last);
  }
  if (!serials.empty()) check_serials(database, key, serials);
}

Bytes last_list(const Key& key, const std::string& issuer) {
  const auto connection = key.pool().borrow();
  const KeyRecord record = reload_key(connection->database(), key.info());
  const auto last = find_last_list(connection->database(), record, issuer);
  if (!last) {
    throw Error{Failure::usage, "the log has no revocation list of " + in_quotes(issuer),
                "give --first, or name with --previous a list that another store made"};
  }
  if (!may_be_outdated(connection->database(), record, *last)) return last->record.body();
  throw Error{Failure::usage,
              "the key was recovered with a gap, so a list of " + in_quotes(issuer) +
                  " that is later than " + in_quotes(last->record.file) + " may be lost",
              give_published};
}

}  // namespace hbsign::state
