#include "app/cli/exported_log.hpp"

#include <nlohmann/json.hpp>

#include "app/cli/input.hpp"
#include "app/wire/log_lines.hpp"
#include "core/support/sha256.hpp"
#include "core/support/text.hpp"

namespace hbsign::app {
namespace {

// Null for a line that is not JSON, which no chain takes.
void for_each_json_line(const Source& file, const std::function<void(const Json&)>& visit) {
  constexpr std::size_t longest = 16 << 20;
  std::string line;
  const auto end_line = [&] {
    if (line.find_first_not_of(" \t\r") == line.npos) return line.clear();
    visit(object_or_null(std::exchange(line, {})));
  };
  stream_utf8(file, [&](ByteView piece) {
    for (std::string_view rest = text_of(piece); !rest.empty();) {
      const std::size_t end = std::min(rest.find('\n'), rest.size());
      line += rest.substr(0, end);
      if (end < rest.size() || line.size() > longest) end_line();
      rest.remove_prefix(std::min(end + 1, rest.size()));
    }
  });
  end_line();
}

}  // namespace

ExportedLog::ExportedLog(const std::string& path, const PublicKey& key, const Bytes& head) {
  LogChain chain{to_hex(sha256(key.bytes))};
  std::uint64_t vouched = 0;
  for_each_json_line(InputFile{path, "log"}, [&](const Json& line) {
    absorb(chain.add(line));
    if (chain.head() == head) vouched = chain.entries();
  });
  summary_.entries = chain.entries();
  if (chain.head() == head) return;
  throw Error{Failure::unsafe,
              vouched > 0 ? "the head vouches only for the first " + std::to_string(vouched) +
                                " lines of the log"
                          : "the log does not lead to this head, so it was cut short or rewritten",
              "do not rely on this log, unless the head is simply of another time than the export"};
}

void ExportedLog::absorb(const state::LogEntry& entry) {
  namespace event = state::event;
  if (entry.sequence == 1) first_index_ = entry.index;
  if (entry.sequence == 1 || entry.event == event::recover) end_index_ = entry.index + entry.count;
  if (entry.event == event::split) end_index_ = entry.index;
  if (entry.event == event::reserve) ++summary_.pending;
  if (entry.event == event::recover || entry.event == event::retire) summary_.pending = 0;
  if (entry.event != event::sign) return;
  if (!logged_.emplace(entry.index, entry.evidence).second) {
    throw Error{Failure::unsafe, "the log signs twice with index " + std::to_string(entry.index),
                "anyone may be able to forge with this key: retire it and replace it"};
  }
  ++summary_.signatures;
  summary_.pending -= summary_.pending > 0 ? 1 : 0;
}

state::Findings ExportedLog::examine(const state::Signatures& signatures) {
  using state::Finding;
  state::Findings findings;
  for (const auto& [index, signature] : signatures) {
    const Bytes digest = to_bytes(sha256(signature));
    const bool logged = logged_.contains(index);
    const Bytes& first =
        logged ? logged_.at(index) : unlogged_.try_emplace(index, digest).first->second;
    const bool in_range = first_index_ <= index && index < end_index_;
    findings.emplace_back(index, first != digest ? Finding::reused
                                 : logged        ? Finding::logged
                                 : in_range      ? Finding::unknown
                                                 : Finding::foreign);
  }
  return findings;
}

}  // namespace hbsign::app
