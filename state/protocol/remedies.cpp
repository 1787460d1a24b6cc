#include "state/protocol/remedies.hpp"

namespace hbsign::state {

Error frozen_error(const KeyInfo& key, const std::string& cause, const std::string& remedy) {
  return {Failure::unsafe, "key " + in_quotes(key.name) + " is frozen: " + cause, remedy};
}

Error frozen_because(Standing standing, const KeyRecord& key, const Observation& seen,
                     const std::string& witness) {
  const std::string restored_or_moved =
      "if anything may have signed or split since this copy was taken, " +
      remedy::recover_unwitnessed +
      "; if it was only moved, run \"hbsign key recover NAME --moved --head HEAD\" with the head "
      "that \"hbsign status NAME\" shows at the old place";
  switch (standing) {
    case Standing::store_stale: {
      const WitnessHead& said = seen.witness_head.value();
      const std::string least = std::to_string(std::max(key.next_index, said.next_index));
      return frozen_error(
          key,
          "this store does not continue from its witness, so it was restored or changed, or a copy "
          "of it is in use",
          remedy::recover_from_witness +
              (said.has_whole_log() ? "" : " with --to " + least + " or more"));
    }
    case Standing::store_moved:
      return frozen_error(key, "its database was restored or copied", remedy::recover_from_witness);
    case Standing::witness_unnamed:
      return frozen_error(key, "it has a witness, but none was given",
                          "name it with --witness or HBSIGN_WITNESS");
    case Standing::witness_silent:
      return frozen_error(
          key,
          witness + (seen.witness_knows_key ? " has a damaged record" : " has no record") +
              " of it, so this store may be an old copy",
          "name the right witness with --witness, which is the old one until \"hbsign key "
          "witness\" has "
          "moved this very key; if the witness is lost, " +
              remedy::recover_unwitnessed);
    case Standing::witness_disowned:
      return frozen_error(key,
                          key.witnessed
                              ? "its witness knows the key, but not this range of it"
                              : "the store says that it has no witness, which cannot be so",
                          "check --witness, which is the old one until \"hbsign key witness\" has "
                          "moved this very key; if "
                          "it is right, someone may have changed the store: find out who can write "
                          "it, and put back a good copy");
    case Standing::witness_left:
      return frozen_error(key, "it has moved away from " + witness,
                          "name its new witness with --witness or HBSIGN_WITNESS; if \"hbsign key "
                          "witness\" was interrupted, run that again");
    case Standing::witness_moved:
      return frozen_error(
          key, witness + " was restored, copied or moved, so it may have missed signatures",
          restored_or_moved);
    case Standing::witness_behind:
      return frozen_error(key, "its witness is behind this store, so the witness was restored",
                          remedy::witness_restored);
    case Standing::store_unproven:
      return frozen_error(key, "its database was restored, copied or promoted from a replica",
                          restored_or_moved);
    default:
      throw std::logic_error{"a healthy key is not frozen"};
  }
}

}  // namespace hbsign::state
