#include "app/cli/exported_log.hpp"

#include <nlohmann/json.hpp>

#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "core/support/sha256.hpp"
#include "core/support/text.hpp"
#include "state/log/log_lines.hpp"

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

LogReader stored_log(const state::Key& key) {
  return [key](const VisitEntry& visit) {
    key.read_log([&](const state::LogEntry& entry) { visit(entry, key.info().range_id); });
  };
}

LogExport export_log(const LogReader& read, const Output& output) {
  LogExport written;
  output.write([&](const Sink& sink) {
    constexpr std::size_t written_at_once = 1 << 16;
    std::string piece;
    written = {};
    read([&](const state::LogEntry& entry, const std::string& range_id) {
      stop_if_interrupted();
      if (piece.size() >= written_at_once) sink(bytes_of(std::exchange(piece, {})));
      const Json line = log_line(entry, range_id);
      piece.append(json_line(line)).append("\n");
      ++written.entries;
      written.head = text_at(line, "hash").value();
    });
    sink(bytes_of(piece));
  });
  return written;
}

state::Audit::LogReader exported_log(const std::string& path, const PublicKey& key,
                                     const Bytes& head) {
  return [path, head, fingerprint = to_hex(sha256(key.bytes))](const auto& visit) {
    state::LogChain chain{fingerprint};
    std::uint64_t vouched = 0;
    for_each_json_line(InputFile{path, "log"}, [&](const Json& line) {
      visit(chain.add(line));
      if (chain.head() == head) vouched = chain.entries();
    });
    if (chain.head() == head) return;
    throw Error{
        Failure::unsafe,
        vouched > 0
            ? "the head vouches only for the first " + std::to_string(vouched) + " lines of the log"
            : "the log does not lead to this head, so it was cut short or rewritten",
        "do not rely on this log, unless the head is simply of another time than the export"};
  };
}

}  // namespace hbsign::app
