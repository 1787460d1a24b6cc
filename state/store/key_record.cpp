#include "state/store/key_record.hpp"

#include <algorithm>
#include <array>

#include "core/support/sha256.hpp"
#include "state/secret/seal.hpp"
#include "state/store/schema.hpp"
#include "state/store/store_id.hpp"

namespace hbsign::state {
namespace {

KeyRecord key_of(const Row& row) {
  const auto parameters = sign::ParameterSet::parse(row.text("params"));
  const auto [state, reuse] = read_state_word(row.text("state"));
  const std::string range_id = row.text("range_id");
  if (range_id != origin_range && !is_id(range_id)) throw damaged("a key's range id");
  const Bytes sealed_seed = row.bytes("sealed_seed");
  const std::optional<HsmSlot> slot = hsm_slot_of(sealed_seed);
  return {KeyInfo{.id = row.number("id"),
                  .name = row.user_text("name"),
                  .parameters = parameters,
                  .public_key = PublicKey{parameters.scheme(), row.bytes("public_key")},
                  .formats = split_formats(row.text("formats")),
                  .range_id = range_id,
                  .first_index = row.number("first_index"),
                  .next_index = row.number("next_index"),
                  .end_index = row.number("end_index"),
                  .state = state,
                  .reuse = reuse,
                  .witnessed = row.number("witnessed") != 0,
                  .sealed = sealed_seed.empty() ? std::nullopt
                                                : std::optional{needs_passphrase(sealed_seed)},
                  .custody = custody_of(sealed_seed),
                  .hsm = slot ? std::optional{slot->uri} : std::nullopt},
          sealed_seed,
          row.number("void_below"),
          row.text("placement"),
          row.number("sequence"),
          row.bytes("head"),
          row.bytes("anchor")};
}

void check_range(const KeyRecord& key) {
  if (key.first_index > key.next_index || key.next_index > key.end_index ||
      key.end_index > key.parameters.capacity()) {
    throw damaged("a key's range");
  }
}

std::vector<KeyRecord> load_keys(Database& database, const std::string& clauses,
                                 const Cells& values) {
  std::vector<KeyRecord> keys;
  for (const Row& row : schema().keys.get_unless_hidden(database, "sealed_seed", clauses, values)) {
    check_range(keys.emplace_back(key_of(row)));
  }
  return keys;
}

std::vector<KeyRecord> load_intact_keys(Database& database, const std::string& clauses,
                                        const Cells& values) {
  if (!database.may_read(schema().keys.name, "sealed_seed"))
    return load_keys(database, clauses, values);
  std::vector<KeyRecord> keys;
  for (const Row& row : schema().keys.get_intact(database, clauses, values))
    keys.push_back(key_of(row));
  return keys;
}

}  // namespace

std::string state_word(KeyState state, Reuse reuse) {
  return std::string{
             std::array{"active", "frozen", "retired"}.at(static_cast<std::size_t>(state))} +
         std::array{"", ",reused", ",reuse-accepted"}.at(static_cast<std::size_t>(reuse));
}

std::pair<KeyState, Reuse> read_state_word(std::string_view word) {
  for (const KeyState state : {KeyState::active, KeyState::frozen, KeyState::retired}) {
    for (const Reuse reuse : {Reuse::none, Reuse::proven, Reuse::accepted}) {
      if (state_word(state, reuse) == word) return {state, reuse};
    }
  }
  return {KeyState::frozen, Reuse::none};
}

std::string KeyInfo::fingerprint() const { return to_hex(sha256(public_key.bytes)); }

std::string KeyInfo::describe_lock() const {
  if (hsm) return "in the HSM, as " + in_quotes(*hsm);
  if (custody.quorum > 0) return "opened by any " + custody.in_words();
  return sealed == false ? "not sealed" : "sealed under a passphrase";
}

std::string KeyStatus::state() const {
  if (key.state == KeyState::retired) return "retired";
  if (frozen) return "frozen";
  return key.remaining() == 0 ? "exhausted" : "active";
}

std::string join_formats(const std::vector<std::string>& formats) {
  std::string text;
  for (const std::string& format : formats) text += (text.empty() ? "" : ",") + format;
  return text;
}

std::vector<std::string> split_formats(std::string_view text) {
  std::vector<std::string> formats;
  while (!text.empty()) {
    const std::size_t end = std::min(text.find(','), text.size());
    formats.emplace_back(text.substr(0, end));
    text.remove_prefix(std::min(end + 1, text.size()));
  }
  return formats;
}

bool is_same_range(const KeyInfo& one, const KeyInfo& other) {
  return one.witness_name() == other.witness_name() && one.formats == other.formats &&
         one.witnessed == other.witnessed && one.parameters.name() == other.parameters.name();
}

std::optional<KeyRecord> find_key(Database& database, const std::string& name) {
  std::vector<KeyRecord> keys = load_keys(database, "WHERE name = $1", {user_text(name)});
  if (!keys.empty() && keys[0].name == name) return std::move(keys[0]);
  // Before saying that there is none, make sure that it is not there with a damaged name.
  for (const KeyRecord& key : load_keys(database, "", {})) {
    if (key.name == name) return key;
  }
  return std::nullopt;
}

KeyRecord reload_key(Database& database, const KeyInfo& key) {
  std::vector<KeyRecord> keys = load_keys(database, "WHERE id = $1", {key.id});
  if (keys.empty() || !is_same_range(keys[0], key)) throw damaged("a key's record");
  return std::move(keys[0]);
}

std::vector<KeyRecord> all_keys(Database& database) {
  return load_keys(database, "ORDER BY name", {});
}

std::vector<KeyRecord> intact_keys(Database& database) {
  return load_intact_keys(database, "", {});
}

std::vector<KeyRecord> other_ranges_of(Database& database, const KeyInfo& key) {
  std::vector<KeyRecord> others =
      load_intact_keys(database, "WHERE public_key = $1", {key.public_key.bytes});
  std::erase_if(others, [&](const KeyRecord& other) {
    return other.public_key != key.public_key || other.id == key.id;
  });
  return others;
}

std::vector<KeyRecord> ranges_of(Database& database, const KeyRecord& key) {
  std::vector<KeyRecord> ranges = other_ranges_of(database, key);
  ranges.insert(ranges.begin(), key);
  return ranges;
}

void save_key(Database& database, const KeyRecord& key) {
  check_range(key);
  if (key.sealed_seed.empty()) throw seeds_hidden();
  schema().keys.put(
      database, {key.id, user_text(key.name), key.parameters.name(), key.public_key.bytes,
                 key.sealed_seed, join_formats(key.formats), key.range_id, key.first_index,
                 key.next_index, key.end_index, key.void_below, state_word(key.state, key.reuse),
                 std::uint64_t{key.witnessed}, key.placement, key.sequence, key.head, key.anchor});
}

Error not_in_hsm(const KeyInfo& key, NeedsSeed task) {
  const std::string subject = "key " + in_quotes(key.name) + " is in an HSM, ";
  if (task == NeedsSeed::tuning) {
    return {Failure::usage, subject + "which chooses what a search would need to know beforehand",
            "sign without tuning"};
  }
  if (task == NeedsSeed::splitting) {
    return {Failure::usage, subject + "and no part of it can leave",
            "for a spare, make a second key in another HSM, and let your devices trust both"};
  }
  return {Failure::usage, subject + "and only the token's PIN opens it",
          "change the PIN, or share it among several people, with the HSM's own tools"};
}

void require_seed(const KeyInfo& key, NeedsSeed task) {
  if (key.hsm) throw not_in_hsm(key, task);
}

}  // namespace hbsign::state
