#include "app/wire/fields.hpp"

namespace hbsign::app {

Json error_fields(const Error& error, Json fields) {
  if (error.reason() == Reason::awaits_approval) fields["approval_id"] = error.subject();
  if (error.reason() == Reason::key_locked) fields["locked"] = true;
  fields["error"] = error.what();
  fields["hint"] = error.hint();
  return fields;
}

Json content_fields(const formats::Envelope& envelope) {
  const formats::ImageFacts& facts = envelope.facts;
  Json fields = Json::object();
  if (facts.image_version) fields["image_version"] = *facts.image_version;
  if (facts.security_counter) fields["security_counter"] = *facts.security_counter;
  if (facts.subject) fields["subject"] = *facts.subject;
  if (facts.serial) fields["serial"] = *facts.serial;
  return fields;
}

Json signature_fields(const state::Signed& made) {
  Json fields{{"index", made.index()}, {"chain_steps", made.signature.chain_steps}};
  if (!made.binding) return fields;
  fields["counter"] = state::counter_text(made.binding->counter);
  fields["trials"] = made.binding->trials;
  return fields;
}

Json key_fields(const state::KeyInfo& key) {
  Json fields{{"key", key.name},
              {"params", key.parameters.name()},
              {"fingerprint", key.fingerprint()},
              {"first_index", key.first_index},
              {"next_index", key.next_index},
              {"end_index", key.end_index},
              {"remaining", key.remaining()}};
  if (key.hsm) fields["hsm"] = *key.hsm;
  if (key.custody.quorum > 0) {
    fields["custodians"] = key.custody.names();
    fields["quorum"] = key.custody.quorum;
  }
  return fields;
}

Json status_fields(const state::KeyStatus& status) {
  const state::KeyInfo& key = status.key;
  Json fields = key_fields(key);
  fields.update(
      {{"state", status.state()},
       {"low", key.running_low()},
       {"witnessed", key.witnessed},
       {"pinned", status.pinned},
       {"reused", key.reuse != state::Reuse::none},
       {"formats", key.formats.empty() ? std::vector<std::string>{"all"} : key.limited_to()}});
  if (key.sealed) fields["sealed"] = *key.sealed;
  if (status.witness_head) fields["head"] = to_hex(status.witness_head->head);
  if (status.frozen && status.witness_head) {
    fields["witness_next_index"] = status.witness_head->next_index;
    fields["witness_end_index"] = status.witness_head->end_index;
  }
  if (status.frozen) {
    fields["reason"] = status.frozen->what();
    fields["remedy"] = status.frozen->hint();
  }
  return fields;
}

}  // namespace hbsign::app
