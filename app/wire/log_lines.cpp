#include "app/wire/log_lines.hpp"

#include <nlohmann/json.hpp>

#include <array>
#include <ctime>

#include "core/support/printable.hpp"

namespace hbsign::app {
namespace {

// JSON cannot hold bytes that are not UTF-8, so such a text comes in hexadecimal as well.
void add_exactly(Json& line, const std::string& name, const std::string& text) {
  line[name] = valid_utf8(text);
  if (valid_utf8(text) != text) line[name + "_hex"] = to_hex(bytes_of(text));
}

Bytes hex_member(const Json& line, const std::string& name) {
  return from_hex(text_at(line, name).value_or("")).value_or(Bytes{});
}

std::string exact_member(const Json& line, const std::string& name) {
  if (member(line, name + "_hex").is_null()) return text_at(line, name).value_or("");
  return std::string{text_of(hex_member(line, name + "_hex"))};
}

// The members of a detail that are keys of the line too.
void add_evidence(Json& line, const std::string& detail) {
  if (!detail.starts_with('{')) return;
  const Json evidence = object_or_null(detail);
  for (const char* name :
       {"by", "custodians", "change", "note", "older_seal", "approved_by", "approval_id",
        "output_sha256", "image_version", "security_counter", "subject", "serial"}) {
    if (!member(evidence, name).is_null()) line[name] = member(evidence, name);
  }
}

Json line_of_entry(const state::LogEntry& entry, const std::string& range) {
  Json line = Json::object({{"sequence", entry.sequence},
                            {"time", utc_text(entry.time_us)},
                            {"time_us", entry.time_us}});
  add_exactly(line, "event", entry.event);
  if (entry.sequence == 1) line["range"] = range;
  if (entry.index != 0 || entry.count != 0) {
    line["index"] = entry.index;
    line["count"] = entry.count;
  }
  if (!entry.sha256.empty() || !entry.file.empty()) {
    add_exactly(line, "file", entry.file);
    line["sha256"] = to_hex(entry.sha256);
  }
  if (!entry.request_id.empty()) add_exactly(line, "request_id", entry.request_id);
  add_evidence(line, entry.detail);
  if (!entry.detail.empty()) add_exactly(line, "detail", entry.detail);
  if (!entry.evidence.empty()) line["evidence"] = to_hex(entry.evidence);
  line["previous"] = to_hex(entry.previous);
  line["hash"] = to_hex(entry.hash());
  return line;
}

}  // namespace

Json log_line(const state::LogEntry& entry, const state::KeyInfo& key) {
  return line_of_entry(entry, key.range_id);
}

state::LogEntry LogChain::add(const Json& line) {
  state::LogEntry entry{.event = exact_member(line, "event"),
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
  const std::string range = text_at(line, "range").value_or("");
  const auto broken = [&](const std::string& fault) {
    return Error{Failure::unsafe, "line " + std::to_string(entries_ + 1) + " of the log " + fault,
                 "do not rely on this log; ask for a new export, and find out who changed it"};
  };
  // This type does not mind the order of members.
  if (nlohmann::json(line) != nlohmann::json(line_of_entry(entry, range)))
    throw broken("was changed");
  if (entries_ == 0 && entry.previous != state::log_start(fingerprint_ + "-" + range)) {
    throw broken("is not the first entry of this key");
  }
  if (entries_ != 0 && entry.previous != head_) throw broken("does not follow the line before");
  ++entries_;
  head_ = entry.hash();
  return entry;
}

std::string utc_text(std::uint64_t time_us) {
  const auto seconds = static_cast<std::time_t>(time_us / 1000000);
  std::tm parts{};
  gmtime_r(&seconds, &parts);
  std::array<char, 40> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%dT%H:%M:%SZ", &parts)};
}

std::string describe_by(const Json& by) {
  std::string text;
  const auto add = [&](const Json& object, const std::string& name) {
    if (const auto value = text_at(object, name))
      text += (text.empty() ? "" : ", ") + name + " " + in_safe_quotes(*value);
  };
  for (const auto& item : by.items()) add(by, item.key());
  for (const char* name :
       {"repository", "repository_id", "project_path", "project_id", "ref", "sha", "actor",
        "actor_id", "user_login", "user_id", "run_id", "job_id"}) {
    add(member(by, "claims"), name);
  }
  return text;
}

std::string describe_image(const Json& line) {
  std::string text;
  if (const auto version = text_at(line, "image_version")) text += ", version " + *version;
  if (const auto counter = whole_at(line, "security_counter"))
    text += ", security counter " + std::to_string(*counter);
  return text;
}

}  // namespace hbsign::app
