#include "app/server/call.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>

#include "app/cli/format_options.hpp"
#include "app/cli/input.hpp"
#include "app/cli/interrupt.hpp"
#include "app/cli/sign_request.hpp"
#include "app/server/http/media_types.hpp"
#include "app/wire/limits.hpp"
#include "app/wire/wire.hpp"
#include "core/support/http_client.hpp"
#include "core/support/printable.hpp"
#include "core/support/sha256.hpp"

namespace hbsign::app::service {
namespace {

constexpr std::size_t max_file_name = 4096;

// The options of `sign` that say what is signed, and whether. The others are about the caller's own
// machine.
std::vector<Option> call_options() {
  std::vector<Option> options = format_options();
  options.push_back(request_id_option());
  options.push_back(dry_run_option());
  for (Option& option : tuning_options()) {
    if (option.name == "--export-job") option.takes = Takes::nothing;  // The client writes it.
    options.push_back(std::move(option));
  }
  return options;
}

bool names_file(const Option& option) {
  return option.takes != Takes::nothing && option.value_name == "FILE";
}

// An id or a name may have any bytes, and a string of JSON only UTF-8.
Json packed(const std::string& text) {
  return valid_utf8(text) == text ? Json(text) : Json::object({{"hex", to_hex(bytes_of(text))}});
}

std::optional<std::string> unpacked(const Json& value) {
  const std::optional<Bytes> bytes = from_hex(text_at(value, "hex").value_or("?"));
  return bytes ? std::string{text_of(*bytes)} : as_text(value);
}

// A file goes as `request` holds it, since a pipe cannot be read twice.
Json options_to_send(const Arguments& arguments, const state::Request& request) {
  Json options = Json::object();
  for (const Option& option : call_options()) {
    if (!arguments.has(option.name)) continue;
    Json& values = options[option.name.substr(2)] = Json::array();
    if (option.takes == Takes::nothing || names_file(option)) continue;
    for (const std::string& value : arguments.all(option.name)) values.push_back(packed(value));
  }
  const auto attach = [&](const std::string& option, const std::string& name,
                          const std::string& content) {
    Json files = member(options, option);
    files.push_back(Json::object({{"name", packed(name)}, {"hex", to_hex(bytes_of(content))}}));
    options[option] = std::move(files);
  };
  for (const auto& [name, value] : formats::listed(request.options)) {
    const auto* const content = std::get_if<std::string>(&value);
    if (content != nullptr && !member(options, name).is_null() && list_at(options, name).empty()) {
      attach(name, arguments.required("--" + name), *content);
    }
  }
  if (request.tuning) {
    for (const state::ResultFile& result : request.tuning->results)
      attach("results", result.name, result.text);
  }
  return options;
}

void require_of_call(bool holds, const std::string& fault, unsigned status = 400) {
  if (holds) return;
  throw HttpError{status,
                  {Failure::usage, "the call " + fault, "docs/service.md has its form and limits"}};
}

Arguments options_received(const Json& options, std::map<std::string, Bytes>& files) {
  const std::vector<Option> known = call_options();
  Arguments arguments;
  for (const auto& [name, given] : options.items()) {
    const auto option = std::ranges::find(known, "--" + name, &Option::name);
    require_of_call(option != known.end(), "has the unknown option " + in_quotes(name));
    const std::string fault = "has a wrong value for " + in_quotes(name);
    require_of_call(
        given.is_array() &&
            (option->takes == Takes::many ? !given.empty()
                                          : given.size() == (option->takes == Takes::one ? 1 : 0)),
        fault);
    std::vector<std::string> values;
    for (const Json& value : given) {
      const std::optional<std::string> text =
          unpacked(names_file(*option) ? member(value, "name") : value);
      require_of_call(
          text && (option->choices.empty() || std::ranges::count(option->choices, *text) > 0),
          fault);
      values.push_back(text.value_or(""));
      if (!names_file(*option)) continue;
      const std::optional<Bytes> content = from_hex(text_at(value, "hex").value_or("?"));
      require_of_call(content.has_value(), fault);
      files[values.back()] = content.value_or(Bytes{});
    }
    arguments.set(option->name, std::move(values));
  }
  return arguments;
}

// Each file's envelope holds a header and a copy of the options, however short the file is.
std::uint64_t wrapping_of(const state::Request& request) {
  std::uint64_t each = request.options.header_size.value_or(0);
  if (request.options.add_signature) each += UINT16_MAX;  // It keeps the image's own TLV area.
  for (const auto& [name, value] : formats::listed(request.options)) {
    if (const auto* const text = std::get_if<std::string>(&value)) each += text->size();
  }
  return each * request.items.size();
}

// The manifest that a query stands for.
Json manifest_of(const std::string& query) {
  Json options = Json::object();
  std::string file = "-";
  for (std::size_t at = 0; at < query.size();) {
    const std::size_t end = std::min(query.find('&', at), query.size());
    const std::size_t equals = std::min(query.find('=', at), end);
    const std::string name = percent_decoded(query.substr(at, equals - at));
    std::vector<std::string> value;
    if (equals < end) value.push_back(percent_decoded(query.substr(equals + 1, end - equals - 1)));
    require_of_call(member(options, name).is_null(), "has " + in_quotes(name) + " twice");
    if (name == "file" && !value.empty()) {
      file = value[0];
    } else {
      options[name] = value;
    }
    at = end + 1;
  }
  Json files = Json::array();
  files.push_back(Json::object({{"name", file}}));
  return Json::object({{"options", options}, {"files", files}});
}

}  // namespace

CallBody::CallBody(const Arguments& arguments, const state::Request& request, bool asks_earlier) {
  Json files = Json::array();
  for (const state::Item& item : request.items) {
    files.push_back(Json::object({{"name", packed(item.name)}, {"size", item.content->size()}}));
  }
  const Json manifest = Json::object({{"options", options_to_send(arguments, request)},
                                      {"files", files},
                                      {"retry_id", packed(request.id)},
                                      {"asks_earlier", asks_earlier}});
  add(std::make_shared<MemorySource>(to_bytes(bytes_of(json_line(manifest) + '\n'))));
  for (const state::Item& item : request.items) add(item.content);
}

void CallBody::add(std::shared_ptr<const Source> part) {
  ends_.push_back((ends_.empty() ? 0 : ends_.back()) + part->size());
  parts_.push_back(std::move(part));
}

void CallBody::read(std::uint64_t offset, std::span<std::uint8_t> out) const {
  while (!out.empty()) {
    const auto at =
        static_cast<std::size_t>(std::ranges::upper_bound(ends_, offset) - ends_.begin());
    const std::uint64_t left = ends_.at(at) - offset;
    const std::size_t count = std::min<std::uint64_t>(out.size(), left);
    parts_[at]->read(parts_[at]->size() - left, out.first(count));
    offset += count;
    out = out.subspan(count);
  }
}

ReceivedCall::ReceivedCall(Exchange& exchange, const std::string& query,
                           const std::function<void(const state::Request&)>& check,
                           const std::function<void()>& needs_memory)
    : exchange_{exchange} {
  require_of_call(exchange.has_body(), "has no content", 411);
  check_accept(exchange);
  const auto begin = [&](const Json& manifest) {
    read_manifest(manifest);
    check(request_);
    const std::uint64_t wrapping = wrapping_of(request_);
    require_of_call(wrapping <= limits::wrapping,
                    "adds more than " + std::to_string(limits::wrapping >> 20) +
                        " MiB of headers and options to its files",
                    413);
    if (wrapping > limits::large_wrapping) needs_memory();
    spool_.emplace([this] { return abandoned(); });
  };
  if (!has_manifest(exchange)) {
    begin(manifest_of(query));
  } else {
    require_of_call(query.empty(), "has both a manifest and a query");
  }
  std::string line;
  exchange.read_body([&](ByteView piece) {
    if (spool_) return spool_->add(piece);
    const std::size_t end = text_of(piece).find('\n');
    line += text_of(piece).substr(0, end);
    require_of_call(line.size() <= limits::manifest, "has too large a manifest", 413);
    if (line.size() > limits::step) needs_memory();
    if (end == std::string::npos) return;
    begin(parse_json(line, "the manifest"));
    spool_.value().add(piece.subspan(end + 1));
  });
  require_of_call(spool_.has_value(), "has no line end after its manifest");

  const Spool& spool = spool_.value();
  std::uint64_t offset = 0;
  for (std::size_t item = 0; item < sizes_.size(); ++item) {
    const std::uint64_t size = sizes_[item].value_or(spool.size());
    require_of_call(size <= spool.size() - offset, "has less content than its manifest lists");
    request_.items[item].content = spool.part(offset, size);
    offset += size;
    if (is_decoded_in_memory(request_.format, *request_.items[item].content)) needs_memory();
  }
  require_of_call(offset == spool.size(), "has more content than its manifest lists");
}

void ReceivedCall::read_manifest(const Json& manifest) {
  const Json& files = list_at(manifest, "files");
  require_of_call(!files.empty() && files.size() <= limits::files,
                  "must have 1 to " + std::to_string(limits::files) + " files");
  require_of_call(member(manifest, "options").is_null() || member(manifest, "options").is_object(),
                  "has wrong options");
  std::vector<std::string> names;
  for (const Json& file : files) {
    names.push_back(unpacked(member(file, "name")).value_or(""));
    sizes_.push_back(whole_at(file, "size"));
    require_of_call(!names.back().empty() && names.back().size() <= max_file_name &&
                        (sizes_.back() || files.size() == 1),
                    "lacks a file's name or size");
  }
  std::map<std::string, Bytes> attached;
  Arguments arguments = options_received(member(manifest, "options"), attached);
  const OnlyTheseFiles confined{attached};
  arguments.set("FILE", names);
  request_ = request_from(arguments);
  for (std::string& name : names) request_.items.push_back({std::move(name), nullptr});
  is_dry_run_ = arguments.has("--dry-run");
  exports_job_ = arguments.has("--export-job");
  asks_earlier_ = member(manifest, "asks_earlier") == true;
  if (const auto id = unpacked(member(manifest, "retry_id")); id && request_.id.empty()) {
    arguments.set("--request-id", {*id});
    retry_id_ = request_id_from(arguments);
  }
  Json options = Json::object();  // A dry run has the id of the call that it stands for.
  for (const auto& [name, value] : member(manifest, "options").items()) {
    if (name != "dry-run") options[name] = value;
  }
  options_ = json_line(options);
}

bool ReceivedCall::abandoned() const { return interrupted() || exchange_.peer_left(); }

std::string ReceivedCall::derived_id() const {
  Sha256 all;
  all.update(sha256(bytes_of(options_)));
  for (const state::Item& item : request_.items) {
    Sha256 content;
    item.content->stream([&](ByteView piece) { content.update(piece); });
    all.update(content.finish());
  }
  return "auto-" + to_hex(all.finish()).substr(0, 24);
}

}  // namespace hbsign::app::service
