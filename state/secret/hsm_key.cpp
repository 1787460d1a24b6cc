#include "state/secret/hsm_key.hpp"

#include "core/sign/verification.hpp"
#include "formats/envelope.hpp"
#include "state/secret/hsm_objects.hpp"

namespace hbsign::state {
namespace {

// Tokens sign in one part, so the whole message is in memory.
constexpr std::size_t longest_token_message = 256 << 20;

// A token that finds too little room may have spent its index already, and one that is asked for
// the length may sign to find it out. So it gets room for any signature of any set.
constexpr std::size_t room_for_signature = 256 << 10;

Error too_long_for_token(const std::string& cause) {
  const auto signs_digest = [](const formats::FormatRow& row) {
    return row.signs_digest || row.format == formats::Format::cms;
  };
  return {Failure::usage, cause,
          "sign a digest of the file, with --prehash or with the format " +
              formats::in_words(formats::format_names(signs_digest), "or")};
}

std::shared_ptr<const Bytes> whole_message(const Message& message) {
  const auto whole = std::make_shared<Bytes>();
  message.stream(std::nullopt, [&](ByteView part) {
    if (whole->size() + part.size() > longest_token_message)
      throw too_long_for_token("an HSM is sent at most " +
                               std::to_string(longest_token_message >> 20) + " MiB to sign");
    append(*whole, part);
  });
  return whole;
}

// Objects can be deleted and made again under their old names, so every step looks anew.
KeyPair pair_of(const pkcs11::TokenSession& session, const pkcs11::Uri& uri, const KeyInfo& key) {
  KeyPair pair = find_key_pair(session, uri);
  if (pair.scheme == key.public_key.scheme &&
      pair.public_key.value_or(key.public_key.bytes) == key.public_key.bytes) {
    return pair;
  }
  throw Error{
      Failure::unsafe,
      "the token now has another key than " + in_quotes(key.name) + " at " + in_quotes(uri.text()),
      "find out who has replaced it; nothing was signed"};
}

// Up to C_SignInit a lost connection costs nothing, and the step is repeated. C_Sign never is.
Bytes token_signature(const pkcs11::TokenSession& session, const KeyPair& pair,
                      const Bytes& message) {
  CK_MECHANISM mechanism{algorithm_of(pair.scheme).sign, nullptr, 0};
  Bytes signature(room_for_signature);
  CK_ULONG size = signature.size();
  std::uint8_t nothing = 0;  // Even an empty message needs an address.
  auto* const start = message.empty() ? &nothing : const_cast<std::uint8_t*>(message.data());

  CK_RV outcome = session.calls().C_SignInit(session.handle(), &mechanism, pair.private_key);
  if (outcome != pkcs11::ckr_key_exhausted) {
    pkcs11::check(outcome, "begin to sign");
    outcome =
        session.calls().C_Sign(session.handle(), start, message.size(), signature.data(), &size);
  }
  if (outcome == pkcs11::ckr_key_exhausted) {
    throw Error{Failure::exhausted, "the token says that the key has spent all its signatures",
                "create a successor with \"hbsign keygen\", and end this one with \"hbsign key "
                "retire\""};
  }
  if (outcome == CKR_DATA_LEN_RANGE) {
    throw too_long_for_token("a message of " + std::to_string(message.size()) +
                             " bytes is too long for the token");
  }
  if (outcome != CKR_OK) throw AnswerLost{pkcs11::failure_of(outcome, "sign")};
  return to_bytes(ByteView{signature}.first(std::min<std::size_t>(size, signature.size())));
}

class HsmKey final : public SigningKey {
 public:
  HsmKey(KeyInfo key, bool counts, std::unique_ptr<pkcs11::Token> token)
      : key_{std::move(key)}, counts_{counts}, token_{std::move(token)} {}

  bool chooses_index() const override { return true; }

  std::optional<std::uint64_t> next_index() const override {
    if (!counts_) return std::nullopt;
    return token_->run([key = key_](const auto& session, const auto& uri) {
      return counted_index(session, pair_of(session, uri, key), key.parameters);
    });
  }

  sign::Signature sign(sign::Reservation reservation, const Message& message,
                       const sign::Resources&) const override {
    if (reservation.slot().key != key_.public_key || reservation.slot().tuned)
      throw std::logic_error{"a reservation that is not this token's"};
    const std::shared_ptr<const Bytes> whole = whole_message(message);
    try {
      return verified(token_->run([key = key_, whole](const auto& session, const auto& uri) {
        return token_signature(session, pair_of(session, uri, key), *whole);
      }),
                      *whole);
    } catch (const pkcs11::Unanswered& error) {
      throw AnswerLost{error};
    }
  }

  sign::SearchJob search_job(std::uint64_t, const Message&, std::uint64_t,
                             const sign::Resources&) const override {
    throw not_in_hsm(key_, NeedsSeed::tuning);
  }

  Links shared_links(std::uint64_t, std::uint64_t, const sign::Resources&) const override {
    throw not_in_hsm(key_, NeedsSeed::splitting);
  }

  void check() const override {
    token_->run(
        [key = key_](const auto& session, const auto& uri) { return pair_of(session, uri, key); });
  }

 private:
  // The index is read from the signature, and means something only once that has verified.
  sign::Signature verified(Bytes signature, const Bytes& message) const {
    const sign::Verdict verdict = sign::verify_without_kernels(
        key_.public_key, signature, [&](const Sink& sink) { sink(message); });
    const auto refusal = [&](const std::string& fault) {
      return AnswerLost{{Failure::unsafe,
                         "the token's signature for key " + in_quotes(key_.name) + " " + fault,
                         "it was discarded; have the HSM checked before it signs again"}};
    };
    if (!verdict.valid || !verdict.facts) throw refusal("is not valid");
    if (verdict.facts->params != key_.parameters.name())
      throw refusal("is of the set " + verdict.facts->params + ", which is not the key's");
    if (static_cast<std::uint64_t>(verdict.facts->index) >= key_.parameters.capacity())
      throw refusal("has an index beyond the last that hbsign counts");
    return {verdict.facts->index, {}, std::move(signature), verdict.chain_steps};
  }

  KeyInfo key_;
  bool counts_;
  std::unique_ptr<pkcs11::Token> token_;
};

}  // namespace

OpenedHsmKey open_hsm_key(const KeyRecord& key, const HsmSlot& slot, const HsmSettings& settings,
                          const Hooks& hooks, const Credentials& credentials) {
  const KeyInfo& info = key;
  std::unique_ptr<pkcs11::Token> token =
      token_for(slot.uri, mark_of(info), settings, hooks, credentials);
  const std::vector<Secret> data_keys =
      token->run([info](const auto& session, const auto&) { return data_keys_in(session, info); });
  if (data_keys.empty()) {
    throw Error{Failure::unsafe,
                "the token has lost the object that opens the seal of key " + in_quotes(key.name),
                "find out who has deleted it, and create a successor with \"hbsign keygen\""};
  }
  OpenedHsmKey opened{unseal_in_hsm(key, data_keys),
                      std::make_unique<HsmKey>(info, slot.counts, std::move(token))};
  opened.signing_key->check();
  return opened;
}

}  // namespace hbsign::state
