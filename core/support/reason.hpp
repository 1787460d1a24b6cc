// The errors whose remedy is to change a setting. Only a front end knows what its settings are
// called, so it words these. The comments list each one's details.
#pragma once

namespace hbsign {

enum class Reason {
  other,

  // Hardware.
  gpu_unfit,
  bad_job,

  // Finding a store.
  wrong_store,
  store_on_network,
  connection_lost,
  store_setup,  // Its hint says all. The cause may name where the store or witness is.

  // Keys and their witnesses.
  witness_needed,
  witness_unchosen,
  witness_unnamed,
  witness_silent,
  witness_disowned,
  witness_restored,
  restored_or_moved,
  not_moved,
  store_stale,  // The least index, on the word of a witness that vouches.
  frozen_by_audit,
  reuse_proven,
  may_not_import,
  target_too_low,  // The least index.
  end_too_high,    // The highest end.
  end_leaves_nothing,
  wrong_passphrase,
  no_such_split,
  unusable_bundle,
  wrong_signer,
  xmss_or_xmssmt,

  // Signing.
  format_not_allowed,  // The formats that are.
  tune_in_message,
  search_stopped,
  shards_missing,
  awaits_approval,  // The approval's id.
  bad_link,         // The first index of the next tree.

  // Public keys and formats.
  unusable_public_key,
  other_key_or_format,
  key_of_set_needed,  // The set.
  scheme_needed,      // The schemes that fit.
  scheme_not_needed,
  option_of_other_format,  // The option, and the formats that take it.
  no_place_for_counter,
  content_too_large,
  header_size_needed,
  header_not_blank,
  slot_too_small,
  malformed_file,
  content_needed,
  nothing_to_extract,
  header_room_unused,
  unread_records,
  not_intel_hex,
  input_not_converted,
  hex_address_needed,
  address_without_hex,
  already_an_image,
  not_an_image,
  no_room_in_slot,
  wolfboot_header_size,
  wolfboot_version_needed,

  // Certificates.
  bad_serial,
  bad_validity,
  path_length_without_ca,
  no_ca_allowed,
  wrong_issuer,
  subject_needed,
  bad_next_update,
  no_trusted_root,
  certificate_out_of_date,
  current_list_needed,
  wrong_purpose,
  signer_certificate_needed,
};

}  // namespace hbsign
