#include "app/cli/store_access.hpp"
#include "app/commands/commands.hpp"

namespace hbsign::app {
namespace {

int run_recover(const Arguments& arguments) {
  const state::Recovery recovery{arguments.number("--to"), arguments.number("--end"),
                                 arguments.has("--no-witness"), arguments.has("--moved"),
                                 arguments.has("--accept-reuse")};
  if (!recovery.to && (recovery.without_witness || !(recovery.moved || recovery.accept_reuse))) {
    throw Error{Failure::usage, "--to is required",
                "\"hbsign status NAME\" says what the key needs"};
  }
  if (recovery.without_witness && !recovery.end) {
    throw Error{Failure::usage, "--no-witness needs --end",
                "give the start of the lowest range ever split off from this one, or else this "
                "range's end"};
  }
  const state::KeyInfo key = state::recover(named_key(arguments), recovery);
  report(key_fields(key), {"Recovered key " + in_quotes(key.name) + ", which now has " +
                           describe_range(key.next_index, key.end_index)});
  warn_of_risks(key);
  return 0;
}

}  // namespace

Command key_recover_command() {
  return {"key recover",
          "Thaw a frozen key, at an index beyond all that it has used",
          "Makes this store the key's only state; other copies freeze. It never moves below the "
          "witness,\nnever takes back a range that was split off, and voids pending reservations.",
          {key_name_argument(),
           {"--to", "INDEX", "The next index to use; optional with --moved or --accept-reuse"},
           {"--end", "INDEX", "The first index that this store does not own"},
           {"--no-witness", "", "There is no witness to ask, so you answer for --to and --end",
            Takes::nothing},
           {"--moved", "", "Store and witness were moved, and no other copy has signed or will",
            Takes::nothing},
           {"--accept-reuse", "",
            "Let a key that has used an index twice sign its successor's update", Takes::nothing}},
          {"hbsign key recover release --to 500", "hbsign key recover release --moved",
           "hbsign key recover release --to 2000 --end 16384 --no-witness"},
          run_recover};
}

}  // namespace hbsign::app
