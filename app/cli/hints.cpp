#include "app/cli/hints.hpp"

namespace hbsign::app {
namespace {

std::string remedy_for(Reason reason, const std::vector<std::string>& details) {
  switch (reason) {
    case Reason::other:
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

    // Signing.
    case Reason::bad_link:
      return "leave that tree behind with \"hbsign key advance NAME --to " + details.at(0) + '"';

    // Public keys and formats.
    case Reason::unusable_public_key:
      return "check that this is the right file and, for a raw key, the right --scheme";
  }
  return {};
}

}  // namespace

std::string hint_for(const Error& error) {
  const std::string remedy = remedy_for(error.reason(), error.details());
  return remedy + (remedy.empty() || error.hint().empty() ? "" : "; ") + error.hint();
}

}  // namespace hbsign::app
