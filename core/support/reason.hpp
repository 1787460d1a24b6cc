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

  // Keys and their witnesses.

  // Signing.
  bad_link,  // The first index of the next tree.

  // Public keys and formats.
  unusable_public_key,
};

}  // namespace hbsign
