#include "app/cli/log_lines.hpp"

#include <array>
#include <ctime>

#include "app/cli/printable.hpp"

namespace hbsign::app {
namespace {

// JSON cannot hold bytes that are not UTF-8, so such a text comes in hexadecimal as well.
void add_exactly(Json& line, const std::string& name, const std::string& text) {
  line.add(name, valid_utf8(text));
  if (valid_utf8(text) != text) line.add(name + "_hex", to_hex(bytes_of(text)));
}

Bytes hex_member(const Json& line, const std::string& name) {
  return from_hex(line[name].text().value_or("")).value_or(Bytes{});
}

std::string exact_member(const Json& line, const std::string& name) {
  if (line[name + "_hex"].is_null()) return line[name].text().value_or("");
  return std::string{text_of(hex_member(line, name + "_hex"))};
}

// The members of a detail that are keys of the line too.
void add_evidence(Json& line, const std::string& detail) {
  if (!detail.starts_with('{')) return;
  try {
    const Json evidence = Json::parse(detail, "a detail");
    for (const char* name : {"by", "approved_by", "approval_id", "output_sha256", "image_version",
                             "security_counter", "subject", "serial"}) {
      if (!evidence[name].is_null()) line.add(name, evidence[name]);
    }
  } catch (const Error&) {
    // Then it is plain text.
  }
}

Json line_of_entry(const state::LogEntry& entry, const std::string& range) {
  Json line = Json::object({{"sequence", entry.sequence},
                            {"time", utc_text(entry.time_us)},
                            {"time_us", entry.time_us}});
  add_exactly(line, "event", entry.event);
  if (entry.sequence == 1) line.add("range", range);
  if (entry.index != 0 || entry.count != 0) {
    line.add("index", entry.index);
    line.add("count", entry.count);
  }
  if (!entry.sha256.empty() || !entry.file.empty()) {
    add_exactly(line, "file", entry.file);
    line.add("sha256", to_hex(entry.sha256));
  }
  if (!entry.request_id.empty()) add_exactly(line, "request_id", entry.request_id);
  add_evidence(line, entry.detail);
  if (!entry.detail.empty()) add_exactly(line, "detail", entry.detail);
  if (!entry.evidence.empty()) line.add("evidence", to_hex(entry.evidence));
  line.add("previous", to_hex(entry.previous));
  line.add("hash", to_hex(entry.hash()));
  return line;
}

}  // namespace

Json log_line(const state::LogEntry& entry, const state::KeyInfo& key) {
  return line_of_entry(entry, key.range_id);
}

state::LogEntry LogChain::add(const Json& line) {
  state::LogEntry entry{.event = exact_member(line, "event"),
                        .index = line["index"].whole().value_or(0),
                        .count = line["count"].whole().value_or(0),
                        .file = exact_member(line, "file"),
                        .sha256 = hex_member(line, "sha256"),
                        .request_id = exact_member(line, "request_id"),
                        .detail = exact_member(line, "detail"),
                        .evidence = hex_member(line, "evidence"),
                        .sequence = line["sequence"].whole().value_or(0),
                        .time_us = line["time_us"].whole().value_or(0),
                        .previous = hex_member(line, "previous")};
  const std::string range = line["range"].text().value_or("");
  const auto broken = [&](const std::string& fault) {
    return Error{Failure::unsafe, "line " + std::to_string(entries_ + 1) + " of the log " + fault,
                 "do not rely on this log; ask for a new export, and find out who changed it"};
  };
  if (line != line_of_entry(entry, range)) throw broken("was changed");
  if (entries_ == 0 && entry.previous != state::log_start(fingerprint_, range)) {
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
    if (const auto value = object[name].text())
      text += (text.empty() ? "" : ", ") + name + " " + in_quotes(*value);
  };
  for (const std::string& name : by.names()) add(by, name);
  for (const char* name :
       {"repository", "repository_id", "project_path", "project_id", "ref", "sha", "actor",
        "actor_id", "user_login", "user_id", "run_id", "job_id"}) {
    add(by["claims"], name);
  }
  return text;
}

std::string describe_image(const Json& line) {
  std::string text;
  if (const auto version = line["image_version"].text()) text += ", version " + *version;
  if (const auto counter = line["security_counter"].whole())
    text += ", security counter " + std::to_string(*counter);
  return text;
}

}  // namespace hbsign::app
