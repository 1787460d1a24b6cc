#include "app/cli/hints.hpp"

#include "formats/format.hpp"
#include "state/keys/key_info.hpp"

namespace hbsign::app {
namespace {

// It names no index, since whatever could suggest one may itself be out of date.
const std::string recover_unwitnessed =
    "stop every copy and run \"hbsign key recover NAME --to INDEX --end END --no-witness\", with "
    "INDEX beyond "
    "every index ever used, by your own records, and END the start of the lowest range ever split "
    "off from this one, or else this range's end";

std::string remedy_for(Reason reason, const std::vector<std::string>& details) {
  switch (reason) {
    case Reason::other:
    case Reason::store_setup:
      break;

    // Hardware.
    case Reason::gpu_unfit:
      return "use --device cpu";
    case Reason::bad_job:
      return "export it again with \"hbsign sign --export-job\"";

    // Finding a store.
    case Reason::wrong_store:
      return "check --store and HBSIGN_STORE";
    case Reason::store_on_network:
      return "keep the store on a local disk, or share one through --store postgresql://...";
    case Reason::connection_lost:
      return "try again; with the same --request-id no index is wasted";

    // Keys and their witnesses.
    case Reason::witness_needed:
      return "nothing else would notice a restored file; leave --witness out, or name a directory "
             "or PostgreSQL URL";
    case Reason::witness_unchosen:
      return "add --witness postgresql://... on a second server (recommended), or --witness none, "
             "with which a started base backup or disk snapshot goes unnoticed";
    case Reason::witness_unnamed:
      return "name it with --witness or HBSIGN_WITNESS";
    case Reason::witness_silent:
      return "name the right witness with --witness, and never keep a store in a CI cache; if the "
             "witness is lost, " +
             recover_unwitnessed;
    case Reason::store_stale:
      return "use the current store if there is one; otherwise stop every copy and run \"hbsign "
             "key recover NAME --to INDEX\" with INDEX at least " +
             details.at(0);
    case Reason::witness_disowned:
      return "someone may have changed the store: find out who can write it, and put back a good "
             "copy; only if the key was truly imported with another --witness, or with none, give "
             "that";
    case Reason::witness_restored:
      return "name the current witness if there is one; otherwise " + recover_unwitnessed;
    case Reason::restored_or_moved:
      return "if anything may have signed or split since this copy was taken, " +
             recover_unwitnessed +
             "; only if it was moved, and the original is gone, run \"hbsign key recover NAME "
             "--moved\"";
    case Reason::not_moved:
      return "leave out --moved; \"hbsign status NAME\" says what is wrong";
    case Reason::frozen_by_audit:
      return "see \"hbsign log\", find the copy of the key that signed and stop it, then run "
             "\"hbsign key recover NAME --to INDEX\" beyond all that it may have used";
    case Reason::reuse_proven:
      return "anyone may be able to forge with this key, so replace it; to sign the update that "
             "installs its successor, run \"hbsign key recover NAME --accept-reuse --to INDEX\" "
             "beyond all that the other copy may have used";
    case Reason::may_not_import:
      return "name the witness that the store was created with; add --moved only if store and "
             "witness were moved, and no copy has imported this; failing that, make a new store, "
             "and give it only indices that no copy can have imported";
    case Reason::target_too_low:
      return "give --to " + details.at(0) + " or more";
    case Reason::end_too_high:
      return "give --end " + details.at(0) + " or less";
    case Reason::end_leaves_nothing:
      return "--end is where this range stops, not where it starts; to give the range up, use "
             "\"hbsign key retire\"";
    case Reason::wrong_passphrase:
      return "check --passphrase-file or HBSIGN_PASSPHRASE; nothing was spent";
    case Reason::no_such_split:
      return "\"hbsign log\" lists its splits; leave --again out to make a new one";
    case Reason::unusable_bundle:
      return "copy the bundle again in binary mode, or write it again with \"hbsign key split "
             "--again\"; for another signer's key, add --from";
    case Reason::wrong_signer:
      return "check the file and --from, and that it was copied in binary mode";
    case Reason::xmss_or_xmssmt:
      return "say which with --scheme xmss or --scheme xmssmt";

    // Signing.
    case Reason::format_not_allowed:
      return "it was limited for life to " + state::join_formats(details) + "; " +
             (details.at(0) == "x509" ? "" : "give --format " + details.at(0) + ", or ") +
             "use another key";
    case Reason::tune_in_message:
      return "leave --tune-in out";
    case Reason::search_stopped:
      return "its progress is saved; add --accept-best to sign with the best so far";
    case Reason::awaits_approval:
      return "have it approved with \"hbsign approve " + details.at(0) +
             "\", then repeat this call; --wait 30m stays for that";
    case Reason::shards_missing:
      return "run the shards that are missing or unfinished, or add --accept-best";
    case Reason::bad_link:
      return "leave that tree behind with \"hbsign key advance NAME --to " + details.at(0) + '"';

    // Public keys and formats.
    case Reason::unusable_public_key:
      return "check that this is the right file and, for a raw key, the right --scheme";
    case Reason::other_key_or_format:
      return "use a key of a standard set, or --format raw or image";
    case Reason::key_of_set_needed:
      return "make one with \"hbsign keygen NAME --params " + details.at(0) +
             "\", or use --format image";
    case Reason::scheme_needed:
      return "add --scheme " + formats::in_words(details, "or --scheme") +
             ", or give the key as PEM";
    case Reason::scheme_not_needed:
      return "leave out --scheme: only a raw key needs it";
    case Reason::option_of_other_format:
      return "leave out --" + details.at(0) + ", or add --format " + details.at(1);
    case Reason::no_place_for_counter:
      return "add --tune-in randomizer, or sign without tuning";
    case Reason::content_too_large:
      return "sign a manifest with the file's hash, or use --format raw or cms, which have no "
             "limit unless --attached";
    case Reason::header_size_needed:
      return "add --header-size with the size that the firmware was linked for";
    case Reason::header_not_blank:
      return "say with --header-size how much room it has, or leave out --header-in-place to put "
             "the "
             "header in front";
    case Reason::slot_too_small:
      return "shrink the firmware, or use a key with shorter signatures";
    case Reason::malformed_file:
      return "check that --format is right and that the file arrived whole; do not use it as it is";
    case Reason::content_needed:
      return "give the signed file as FILE, and the signature with --sig";
    case Reason::nothing_to_extract:
      return "leave out --extract";
    case Reason::header_room_unused:
      return "if that room is meant for the header, add --header-in-place";
    case Reason::unread_records:
      return "take out all but the records, or unwrap them with \"base64 -d\" or \"xxd -r -p\"; "
             "--input-format bin signs the text itself";
    case Reason::not_intel_hex:
      return "export it again from your build; --input-format bin signs its bytes as they are";
    case Reason::input_not_converted:
      return "convert it to a binary or Intel HEX; if it is meant so, add --input-format bin";
    case Reason::hex_address_needed:
      return "add --hex-address with the address of the image's header";
    case Reason::address_without_hex:
      return "name the output NAME.hex, add --output-format hex, or leave out --hex-address";
    case Reason::already_an_image:
      return "add --add-signature to keep it as it is, or sign the firmware that it was made from";
    case Reason::not_an_image:
      return "--add-signature takes an image as imgtool makes it; leave it out for plain firmware";
    case Reason::no_room_in_slot:
      return "shrink the firmware or use a key with shorter signatures; if the trailer is smaller, "
             "give the rest of the slot as --slot-size";
    case Reason::wolfboot_header_size:
      return "give the loader's IMAGE_HEADER_SIZE as --header-size; a larger one needs a new "
             "loader";
    case Reason::wolfboot_version_needed:
      return "give --image-version as one whole number, up to 4294967295";

    // Certificates.
    case Reason::bad_serial:
      return "leave out --serial for a random one";
    case Reason::bad_validity:
      return "check --not-before and --not-after";
    case Reason::path_length_without_ca:
      return "add --ca, or leave out --path-length";
    case Reason::no_ca_allowed:
      return "leave out --ca and CA:TRUE, or issue from a CA higher up";
    case Reason::wrong_issuer:
      return "give as --issuer this key's own CA certificate, as \"hbsign cert self-sign\" or "
             "\"cert issue --ca\" makes it";
    case Reason::subject_needed:
      return "name one with --subject";
    case Reason::bad_next_update:
      return "give --next-update a date in the future";
    case Reason::no_trusted_root:
      return "check that --ca holds the root, and that the file or --ca holds each CA below it";
    case Reason::certificate_out_of_date:
      return "check the clock; --at judges the chain as of another date";
    case Reason::current_list_needed:
      return "give --crl a list from each CA of the chain that is current now, or at --at";
    case Reason::wrong_purpose:
      return "ask for a certificate with that usage, or choose another --purpose";
    case Reason::signer_certificate_needed:
      return "sign with --cert, or add the signer's certificate with another --ca";
  }
  return {};
}

}  // namespace

std::string cause_for(const Error& error) {
  std::string cause = error.what();
  if (error.reason() != Reason::slot_too_small) return cause;
  const std::string slot = "the slot holds";
  return cause.replace(cause.find(slot), slot.size(), "--slot-size");
}

std::string hint_for(const Error& error) {
  const std::string remedy = remedy_for(error.reason(), error.details());
  return remedy + (remedy.empty() || error.hint().empty() ? "" : "; ") + error.hint();
}

}  // namespace hbsign::app
