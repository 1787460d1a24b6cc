#include "state/protocol/purpose.hpp"

#include "state/log/log.hpp"

namespace hbsign::state {
namespace {

// The first release had no format wolfboot, so its keys signed that loader's digest as raw, and
// they keep the right to. Their lists are sealed, so it is the newer keys that carry a mark.
const std::string without_wolfboot = "no-wolfboot";

// It ends the detail of a `reserve` entry that check_no_loader() has allowed.
const std::string digest_mark = " digest";

bool lists(const std::vector<std::string>& names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

bool is_unlimited_digest(const Order& order, std::size_t item) {
  return order.key().formats.empty() && order.envelope(item).other_uses.may_be_digest;
}

void check_format(const KeyRecord& key, formats::Format wanted) {
  if (may_sign(key, wanted)) return;
  const std::vector<std::string> allowed = key.limited_to();
  throw Error{
      Failure::usage,
      "key " + in_quotes(key.name) + " may not sign the format " + std::string{name_of(wanted)},
      "it was limited for life to " + join_formats(allowed) + "; " +
          (allowed[0] == "x509" ? "" : "give --format " + allowed[0] + ", or ") +
          "use another key"};
}

// Whoever lists a loader that signs digests beside raw or lms has allowed that loader's digests.
void check_content(const KeyRecord& key, const Order& order, std::size_t item) {
  for (const formats::Format other : order.envelope(item).other_uses.formats) {
    if (!may_sign(key, other) || (row_of(other).signs_digest && !key.formats.empty())) continue;
    throw Error{Failure::usage,
                "a signature on " + in_quotes(order.request().items[item].name) +
                    " would also be valid in the format " + std::string{name_of(other)} +
                    ", which key " + in_quotes(key.name) + " signs too",
                "let hbsign build that format itself; to sign such bytes as they are, use a key "
                "made with --formats " +
                    std::string{name_of(order.request().format)}};
  }
}

// Only a digest costs a look at the log, and only as far back as the last one that was allowed.
// The other order needs no rule: a loader takes an earlier signature on a digest whether or not the
// key signs for it later.
void check_no_loader(Database& database, const KeyRecord& key, const std::string& file) {
  const std::vector<std::string> loaders =
      formats::format_names([](const formats::FormatRow& row) { return row.signs_digest; });
  read_log_backwards(database, key, [&](const LogEntry& entry) {
    const bool is_reserve = entry.event == event::reserve;
    const bool from_wolfboot =
        entry.event == event::imported && entry.change().starts_with("wolfBoot");
    if (!from_wolfboot && !(is_reserve && lists(loaders, entry.detail)))
      return !(is_reserve && entry.detail.ends_with(digest_mark));
    throw Error{Failure::usage,
                in_quotes(file) + " has the size of a digest, and key " + in_quotes(key.name) +
                    " has signed in the format " + (is_reserve ? entry.detail : "wolfboot") +
                    ", whose loader would take this signature for that of an image",
                "sign the firmware itself in that format; for anything else, use --prehash sha256 "
                "or another key"};
  });
}

}  // namespace

std::vector<std::string> formats_to_store(std::vector<std::string> chosen) {
  if (lists(chosen, "raw") && !lists(chosen, "wolfboot")) chosen.push_back(without_wolfboot);
  return chosen;
}

std::vector<std::string> KeyInfo::limited_to() const {
  std::vector<std::string> names = formats;
  std::erase(names, without_wolfboot);
  return names;
}

bool may_sign(const KeyInfo& key, formats::Format format) {
  return key.formats.empty() || lists(key.formats, name_of(format)) ||
         (format == formats::Format::wolfboot && lists(key.formats, "raw") &&
          !lists(key.formats, without_wolfboot));
}

void check_purpose(Database& database, const KeyRecord& key, const Order& order, bool signs_anew) {
  check_format(key, order.request().format);
  if (!signs_anew) return;
  const std::vector<Item>& items = order.request().items;
  const Item* digest = nullptr;
  for (std::size_t item = 0; item < items.size(); ++item) {
    const std::optional<Error> refusal = order.envelope(item).refusal;
    if (refusal && order.unreserved() > 0) {
      throw Error{refusal->failure(), in_quotes(items[item].name) + ": " + refusal->what(),
                  refusal->hint()};
    }
    check_content(key, order, item);
    if (is_unlimited_digest(order, item)) digest = &items[item];
  }
  if (digest == nullptr) return;
  for (const KeyRecord& range : ranges_of(database, key))
    check_no_loader(database, range, digest->name);
}

std::string purpose_of(const Order& order, std::size_t item) {
  return std::string{name_of(order.request().format)} +
         (is_unlimited_digest(order, item) ? digest_mark : "");
}

}  // namespace hbsign::state
