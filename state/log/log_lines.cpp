#include "state/log/log_lines.hpp"

#include <nlohmann/json.hpp>

#include "core/support/error.hpp"
#include "core/support/numbers.hpp"
#include "core/support/printable.hpp"

namespace hbsign::state {
namespace {

using Members = Json::object_t;

// JSON cannot hold bytes that are not UTF-8, so such a text comes in hexadecimal as well.
void add_exactly(Members& line, const std::string& name, const std::string& text) {
  std::string valid = valid_utf8(text);
  const bool is_exact = valid == text;
  line.emplace_back(name, std::move(valid));
  if (!is_exact) line.emplace_back(name + "_hex", to_hex(bytes_of(text)));
}

Bytes hex_member(const Json& line, const std::string& name) {
  return from_hex(text_at(line, name).value_or("")).value_or(Bytes{});
}

std::string exact_member(const Json& line, const std::string& name) {
  if (member(line, name + "_hex").is_null()) return text_at(line, name).value_or("");
  return std::string{text_of(hex_member(line, name + "_hex"))};
}

// The members of a detail that are keys of the line too.
void add_evidence(Members& line, const Json& evidence) {
  for (const char* name :
       {"by", "custodians", "change", "note", "older_seal", "approved_by", "approval_id",
        "output_sha256", "image_version", "security_counter", "subject", "serial"}) {
    if (const Json& value = member(evidence, name); !value.is_null())
      line.emplace_back(name, value);
  }
}

// Only the unordered type does not mind the order of members, and it is slow to make.
bool says_the_same(const Json& one, const Json& other) {
  return one == other || nlohmann::json(one) == nlohmann::json(other);
}

}  // namespace

Json log_line(const LogEntry& entry, const std::string& range_id) {
  constexpr std::size_t usual_members = 20;
  Members line;
  line.reserve(usual_members);
  line.emplace_back("sequence", entry.sequence);
  line.emplace_back("time", utc_text(entry.time_us));
  line.emplace_back("time_us", entry.time_us);
  add_exactly(line, "event", entry.event);
  if (entry.sequence == 1) line.emplace_back("range", range_id);
  if (entry.index != 0 || entry.count != 0) {
    line.emplace_back("index", entry.index);
    line.emplace_back("count", entry.count);
  }
  if (!entry.sha256.empty() || !entry.file.empty()) {
    add_exactly(line, "file", entry.file);
    line.emplace_back("sha256", to_hex(entry.sha256));
  }
  if (!entry.request_id.empty()) add_exactly(line, "request_id", entry.request_id);
  add_evidence(line, entry.record());
  if (!entry.detail.empty()) add_exactly(line, "detail", entry.detail);
  if (!entry.evidence.empty()) line.emplace_back("evidence", to_hex(entry.evidence));
  line.emplace_back("previous", to_hex(entry.previous));
  line.emplace_back("hash", to_hex(entry.hash()));
  return Json(std::move(line));
}

LogEntry LogChain::add(const Json& line) {
  LogEntry entry{.event = exact_member(line, "event"),
                 .index = whole_at(line, "index").value_or(0),
                 .count = whole_at(line, "count").value_or(0),
                 .file = exact_member(line, "file"),
                 .sha256 = hex_member(line, "sha256"),
                 .request_id = exact_member(line, "request_id"),
                 .detail = exact_member(line, "detail"),
                 .evidence = hex_member(line, "evidence"),
                 .sequence = whole_at(line, "sequence").value_or(0),
                 .time_us = whole_at(line, "time_us").value_or(0),
                 .previous = hex_member(line, "previous")};
  range_id_ = text_at(line, "range").value_or("");
  const auto broken = [&](const std::string& fault) {
    return Error{Failure::unsafe, "line " + std::to_string(entries_ + 1) + " of the log " + fault,
                 "do not rely on this log; ask for a new export, and find out who changed it"};
  };
  if (!says_the_same(line, log_line(entry, range_id_))) throw broken("was changed");
  if (entries_ == 0 && entry.previous != log_start(fingerprint_ + "-" + range_id_)) {
    throw broken("is not the first entry of this key");
  }
  if (entries_ != 0 && entry.previous != head_) throw broken("does not follow the line before");
  ++entries_;
  head_ = entry.hash();
  return entry;
}

}  // namespace hbsign::state
