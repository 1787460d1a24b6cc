#include "app/cli/changes.hpp"
#include "app/cli/exported_log.hpp"
#include "app/cli/log_options.hpp"
#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

std::optional<Bytes> moved_from(const Arguments& arguments) {
  if (arguments.has("--moved") != arguments.has("--head")) {
    throw Error{
        Failure::usage, "--moved and --head go together",
        "give the head that \"hbsign status NAME\" shows at the old place, once its signers "
        "have stopped; a restored backup has no such head, and was not moved"};
  }
  return arguments.has("--head") ? std::optional{head_from(arguments)} : std::nullopt;
}

// The name follows from the head, so a second try finds its own file and replaces no other.
void save_own_log(const state::Key& range, const Bytes& head) {
  const std::string path = "replaced-" + to_hex(head).substr(0, 16) + ".log";
  try {
    const LogExport saved = export_log(stored_log(range), Output{path, Content::text, false});
    warn("the witness lacks entries of this store, so the store's own log is saved as " +
         in_quotes(path) + "; its head is " + saved.head);
  } catch (const Error& error) {
    if (error.failure() != Failure::usage && !std::filesystem::exists(path)) throw;
    throw Error{Failure::usage,
                std::string{"the store's own log must be saved first, but "} + error.what(),
                "run this in another folder, which you can write"};
  }
}

int run_recover(const Arguments& arguments) {
  state::Recovery recovery{arguments.number("--to"), arguments.number("--end"),
                           arguments.has("--no-witness"), moved_from(arguments),
                           arguments.has("--accept-reuse")};
  if (recovery.without_witness && !(recovery.to && recovery.end)) {
    throw Error{Failure::usage, "--no-witness needs --to and --end",
                "give an index beyond all that were ever used, and the start of the lowest range "
                "ever split off from this one, or else this range's end"};
  }
  const state::Author author = author_from(arguments);
  const state::Key range = named_key(arguments);
  recovery.save_own_log = [&](const Bytes& head) { save_own_log(range, head); };
  state::FetchedLog log;
  confirm_loss(arguments, range.info().name,
               [&] { return state::indices_lost(range, recovery, log); });
  const state::KeyInfo key = state::recover(unlock(arguments, range), recovery, author, log);
  report(key_fields(key), {"Recovered key " + in_quotes(key.name) + ", which now has " +
                           describe_range(key.next_index, key.end_index)});
  warn_of_risks(key);
  return 0;
}

}  // namespace

Command key_recover_command() {
  return {
      "key recover",
      "Bring a restored store up to date, or thaw a frozen key",
      "Takes the entries that this store lacks from the witness, and makes it the key's only "
      "state; other copies freeze. It voids pending reservations, and never takes back a range "
      "that was split off.",
      {key_name_argument,
       {"--to", "INDEX", "The next index to use (default: the first that is unused)"},
       {"--end", "INDEX", "The first index that this store does not own"},
       {"--no-witness", "", "There is no witness to ask, so you answer for --to and --end"},
       {"--moved", "", "Store and witness were moved, and the originals will never sign again"},
       {"--head", "HEX", "With --moved: the head that \"hbsign status\" showed at the old place"},
       {"--accept-reuse", "", "Let a key that has used an index twice sign its successor's update"},
       note_option,
       yes_option},
      {"hbsign key recover release", "hbsign key recover release --moved --head \"$HEAD\"",
       "hbsign key recover release --to 2000 --end 16384 --no-witness"},
      run_recover};
}

}  // namespace hbsign::app
