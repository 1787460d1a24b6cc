#include "app/cli/checking.hpp"
#include "app/cli/input.hpp"
#include "app/cli/passphrase.hpp"
#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

state::Key import_from_bundle(const Arguments& arguments, const state::NewKey& key) {
  for (const std::string option :
       {"--margin", "--formats", "--no-passphrase", "--quorum", "--scheme"}) {
    if (!arguments.has(option)) continue;
    throw Error{Failure::usage, option + " does not apply to a bundle",
                "leave it out, or add --from for another signer's key"};
  }
  const Secret file = read_secret_file(key.file, "bundle", state::max_bundle_size);
  state::describe_bundle(file);  // A wrong file is a likelier mistake than a missing store.
  const state::Store store = open_store(arguments);
  with_passphrase(arguments, key.name, [&](const auto& passphrase) {
    state::import_bundle(store, key, file, passphrase);
  });
  return store.key(key.name);
}

state::LegacyKey read_legacy_key(const Arguments& arguments, const std::string& signer,
                                 ByteView file) {
  if (signer == "hash-sigs") return state::read_hash_sigs_key(file);
  if (signer == "wolfboot") return state::read_wolfboot_key(file);
  if (signer == "pyhsslms") return state::read_pyhsslms_key(file);
  return state::read_xmss_reference_key(file, scheme_from(arguments));
}

state::Key import_legacy(const Arguments& arguments, const state::NewKey& key,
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
  state::Key imported =
      state::take_over(open_or_create_store(arguments), key, old, *margin, allowed, lock);
  warn("destroy " + in_quotes(key.file) + " and every copy of it now: if " + signer +
       " signs with it again, it will reuse indices and allow forgeries");
  return imported;
}

int run_import(const Arguments& arguments) {
  const std::string name = arguments.required("NAME");
  state::NewKey wanted{name, resources_from(arguments), arguments.required("FILE")};
  if (const auto path = arguments.text("--pub"))
    wanted.expected_public_key = read_file(*path, "public key", max_key_file);
  wanted.moved = arguments.has("--moved");
  const std::string source = arguments.text("--from").value_or("bundle");
  const state::KeyInfo key = (source == "bundle" ? import_from_bundle(arguments, wanted)
                                                 : import_legacy(arguments, wanted, source))
                                 .info();
  report(key_fields(key), {"Imported key " + in_quotes(name) + " with " +
                               describe_range(key.next_index, key.end_index),
                           "  fingerprint " + key.fingerprint()});
  return 0;
}

}  // namespace

Command key_import_command() {
  return {"key import",
          "Take in a bundle, or take over a key from another signer",
          "The public key is recomputed, which takes as long as generating the key did. Taking a "
          "key over\nis one-way: destroy its file afterwards.",
          {key_name_argument(),
           {"FILE", "", "The bundle or private key", Takes::one, true},
           {.name = "--from",
            .value_name = "KIND",
            .help = "What FILE is (default: bundle)",
            .choices = {"bundle", "hash-sigs", "xmss-reference", "wolfboot", "pyhsslms"}},
           {"--pub", "FILE", "The public key to expect; hash-sigs and pyhsslms need it"},
           {"--margin", "N", "Indices to skip after the file's own; --from needs it"},
           scheme_option("Whether an xmss-reference key is xmss or xmssmt"),
           {"--moved", "",
            "The witness was moved or restored, but no copy of the store has imported this file",
            Takes::nothing},
           no_passphrase_option(),
           quorum_option(),
           formats_option()},
          {"hbsign key import release release.bundle",
           "hbsign key import old old.prv --from hash-sigs --pub old.pub --margin 100"},
          run_import};
}

}  // namespace hbsign::app
