#include "app/cli/changes.hpp"
#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

void import_from_bundle(const Arguments& arguments, const state::NewKey& key) {
  arguments.refuse({"--margin", "--formats", "--no-passphrase", "--quorum", "--scheme"},
                   "does not apply to a bundle",
                   "leave it out, or add --from for another signer's key");
  const Secret file = read_secret_file(key.file, "bundle", state::max_bundle_size);
  state::describe_bundle(file);  // A wrong file is a likelier mistake than a missing store.
  const state::Store store = open_store(arguments);
  with_passphrase(arguments, key.name, [&](const auto& passphrase) {
    state::import_bundle(store, key, file, passphrase);
  });
}

state::LegacyKey read_legacy_key(const Arguments& arguments, const std::string& signer,
                                 ByteView file) {
  if (signer == "hash-sigs") return state::read_hash_sigs_key(file);
  if (signer == "wolfboot") return state::read_wolfboot_key(file);
  if (signer == "pyhsslms") return state::read_pyhsslms_key(file);
  return state::read_xmss_reference_key(file, scheme_from(arguments));
}

void import_legacy(const Arguments& arguments, const state::NewKey& key,
                   const std::string& signer) {
  if ((signer == "hash-sigs" || signer == "pyhsslms") && !key.expected_public_key) {
    throw Error{Failure::usage, "a " + signer + " private key holds no root to check it against",
                "give its public key with --pub"};
  }
  const Secret file = read_secret_file(key.file, "private key", state::legacy_key_prefix);
  const state::LegacyKey old = read_legacy_key(arguments, signer, file);
  const std::optional<std::uint64_t> margin = arguments.number("--margin");
  if (!margin) {
    throw Error{Failure::usage,
                "the file records index " + std::to_string(old.next_index) +
                    ", but only you know how often the key has signed since the file was written",
                "add --margin N to skip N more; some signers never advance their file, so count "
                "from your own records, and be generous"};
  }
  const std::vector<std::string> allowed = allowed_formats(arguments);
  const state::NewPassphrase lock = choose_lock(arguments, key.name);
  state::take_over(open_or_create_store(arguments), key, old, *margin, allowed, lock);
  warn("destroy " + in_quotes(key.file) + " and every copy of it now: if " + signer +
       " signs with it again, it will reuse indices and allow forgeries");
}

void import_from_hsm(const Arguments& arguments, const state::NewKey& key, const std::string& uri) {
  arguments.refuse({"FILE", "--from", "--margin", "--scheme"}, "does not apply to a key in an HSM",
                   "leave it out; --signed says how often the key has signed");
  state::KnownOfKey known{std::nullopt, arguments.number("--signed")};
  if (const auto set = arguments.text("--params"))
    known.parameters = sign::ParameterSet::parse(*set);
  const std::vector<std::string> allowed = allowed_formats(arguments);
  const state::Store store = open_or_create_store(arguments);
  with_pin(arguments, key.name, [&](const state::Credentials& pin) {
    state::adopt_from_hsm(store, key, uri, known, allowed, pin);
  });
}

void import_from_file(const Arguments& arguments, state::NewKey key) {
  arguments.refuse({"--params", "--signed"}, "applies only with --hsm", "leave it out");
  key.file = arguments.required("FILE");
  const std::string source = arguments.text("--from").value_or("bundle");
  return source == "bundle" ? import_from_bundle(arguments, key)
                            : import_legacy(arguments, key, source);
}

int run_import(const Arguments& arguments) {
  const std::string name = arguments.required("NAME");
  state::NewKey wanted{name, resources_from(arguments), author_from(arguments)};
  if (const auto path = arguments.text("--pub"))
    wanted.expected_public_key = read_file(*path, "public key", max_key_file);
  wanted.moved = arguments.has("--moved");
  const std::optional<std::string> uri = arguments.text("--hsm");
  uri ? import_from_hsm(arguments, wanted, *uri) : import_from_file(arguments, wanted);
  const state::KeyInfo key = named_key(arguments).info();
  report(key_fields(key), {"Imported key " + in_quotes(name) + " with " +
                               describe_range(key.next_index, key.end_index),
                           "  fingerprint " + key.fingerprint()});
  return 0;
}

}  // namespace

Command key_import_command() {
  return {
      "key import",
      "Take in a bundle, or take over a key from another signer or an HSM",
      "The public key is recomputed, which takes as long as generating the key did. Taking a "
      "key over is one-way: destroy its file afterwards.",
      {key_name_argument,
       {"FILE", "", "The bundle or private key, unless --hsm is given"},
       {.name = "--from",
        .value_name = "KIND",
        .help = "What FILE is (default: bundle)",
        .choices = {"bundle", "hash-sigs", "xmss-reference", "wolfboot", "pyhsslms"}},
       {"--pub", "FILE", "The public key to expect; hash-sigs and pyhsslms need it"},
       {"--margin", "N", "Indices to skip after the file's own; --from needs it"},
       scheme_option("Whether an xmss-reference key is xmss or xmssmt"),
       {"--moved", "",
        "The witness was moved or restored, but no copy of the store has imported this file"},
       {"--hsm", "URI", "Adopt the key in an HSM that this PKCS #11 URI names"},
       {"--params", "SET", "That key's set, if the token does not show all its levels"},
       {"--signed", "N", "How often that key has signed, if the token cannot be believed on it"},
       no_passphrase_option,
       quorum_option,
       formats_option(),
       note_option},
      {"hbsign key import release release.bundle",
       "hbsign key import old old.prv --from hash-sigs --pub old.pub --margin 100",
       "hbsign key import boot --hsm 'pkcs11:token=firmware;object=boot'"},
      run_import};
}

}  // namespace hbsign::app
