#include "app/wire/fields.hpp"

#include <nlohmann/json.hpp>

namespace hbsign::app {

Json json_of(const Fields& fields) {
  Json object = Json::object();
  for (const auto& [name, value] : fields) {
    object[name] = std::visit([](const auto& held) { return Json(held); }, value);
  }
  return object;
}

Fields fields_in(const Json& object) {
  Fields fields;
  for (const auto& [name, value] : object.items()) {
    if (value.is_boolean()) fields.emplace_back(name, value.get<bool>());
    if (value.is_number_unsigned()) fields.emplace_back(name, value.get<std::uint64_t>());
    if (value.is_string()) fields.emplace_back(name, value.get<std::string>());
    if (value.is_array()) fields.emplace_back(name, value.get<std::vector<std::string>>());
  }
  return fields;
}

Fields error_fields(const Error& error, Fields fields) {
  if (error.reason() == Reason::awaits_approval)
    fields.emplace_back("approval_id", error.subject());
  if (error.reason() == Reason::key_locked) fields.emplace_back("locked", true);
  fields.emplace_back("error", std::string{error.what()});
  fields.emplace_back("hint", error.hint());
  return fields;
}

Fields content_fields(const formats::Envelope& envelope) {
  const formats::ImageFacts facts = envelope.facts();
  Fields fields;
  if (facts.image_version) fields.emplace_back("image_version", *facts.image_version);
  if (facts.security_counter)
    fields.emplace_back("security_counter", std::uint64_t{*facts.security_counter});
  if (facts.subject) fields.emplace_back("subject", *facts.subject);
  if (facts.serial) fields.emplace_back("serial", *facts.serial);
  return fields;
}

Fields signature_fields(const state::Signed& made) {
  Fields fields{{"index", made.index()},
                {"chain_steps", std::uint64_t{made.signature.chain_steps}}};
  if (!made.binding) return fields;
  Bytes counter;
  append_big_endian(counter, static_cast<std::uint64_t>(made.binding->counter), counter_size);
  fields.insert(fields.end(), {{"counter", to_hex(counter)}, {"trials", made.binding->trials}});
  return fields;
}

Fields key_fields(const state::KeyInfo& key) {
  Fields fields{{"key", key.name},
                {"params", key.parameters.name()},
                {"fingerprint", key.fingerprint()},
                {"first_index", key.first_index},
                {"next_index", key.next_index},
                {"end_index", key.end_index},
                {"remaining", key.remaining()}};
  if (key.hsm) fields.emplace_back("hsm", *key.hsm);
  if (key.custody.quorum > 0) {
    fields.emplace_back("custodians", key.custody.names());
    fields.emplace_back("quorum", key.custody.quorum);
  }
  return fields;
}

Fields status_fields(const state::KeyStatus& status) {
  const state::KeyInfo& key = status.key;
  Fields fields = key_fields(key);
  fields.insert(fields.end(), {{"state", status.state()},
                               {"low", key.running_low()},
                               {"witnessed", key.witnessed},
                               {"pinned", status.pinned},
                               {"reused", key.reuse != state::Reuse::none},
                               {"formats", key.formats.empty() ? std::vector<std::string>{"all"}
                                                               : key.limited_to()}});
  if (key.sealed) fields.emplace_back("sealed", *key.sealed);
  if (status.witness_head) fields.emplace_back("head", to_hex(status.witness_head->head));
  if (status.frozen && status.witness_head) {
    fields.emplace_back("witness_next_index", status.witness_head->next_index);
    fields.emplace_back("witness_end_index", status.witness_head->end_index);
  }
  if (status.frozen) {
    fields.emplace_back("reason", std::string{status.frozen->what()});
    fields.emplace_back("remedy", status.frozen->hint());
  }
  return fields;
}

}  // namespace hbsign::app
