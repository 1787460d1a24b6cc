// The one JSON form of a request, and the one table of its options:
//
//   {"options": {"format": ["image"], "tune": ["20"]}, "files": [{"name": "a.bin", "size": 512}]}
//
// The command line and the server each fill a Request from it, and a client sends it.
#pragma once

#include "core/support/json.hpp"
#include "state/protocol/request.hpp"

namespace hbsign::app {

inline constexpr unsigned max_tune = 63;

struct RequestOption {
  std::string name;
  std::string value_name;  // Empty for a switch.
  std::string help;
  std::vector<std::string> choices = {};
  bool repeats = false;
  std::uint64_t file_limit = 0;  // If its value is a file to read, in bytes.
  const formats::OptionRow* format_row = nullptr;

  // Where a job goes is the caller's own affair, so in JSON export-job has no value.
  bool is_switch() const { return value_name.empty() || name == "export-job"; }
};
const std::vector<RequestOption>& request_options();

// Gives the content of the file that `value` stands for, such as {"name": "signer.crt"}.
using ReadOptionFile = std::function<Bytes(const RequestOption& option, const Json& value)>;

// Its items have names, and no content yet. Throws Error for options that are wrong, or that do not
// fit together.
state::Request request_from_json(const Json& form, const ReadOptionFile& read);

// Options' files appear by name and size, and `attach` gets the content of each in turn.
Json request_to_json(const state::Request& request, const Sink& attach);

void check_request_id(const std::string& id);  // Throws Error.

// An id or a name may have any bytes, and a string of JSON only UTF-8. Others go as {"hex": ...}.
Json packed(const std::string& text);
std::optional<std::string> unpacked(const Json& value);

Error malformed_call(const std::string& fault);

}  // namespace hbsign::app
