// The signing library, which is all that a front end sees of a store.
//
//   Store store = Store::open(location, hooks);
//   Key key = store.key("release");
//   Session session = key.unlock(passphrase);
//   std::vector<Signed> made = session.sign(request);
//
// Store, Key and Session are handles: a copy shares the connections, and any number of threads may
// call one at once. Every failure is an Error. A callback must not call back into the library.
#pragma once

#include "state/log/audit.hpp"
#include "state/log/authenticity.hpp"
#include "state/protocol/issuance.hpp"
#include "state/protocol/new_key.hpp"
#include "state/protocol/recovery.hpp"
#include "state/protocol/session.hpp"
#include "state/protocol/split.hpp"
#include "state/protocol/upkeep.hpp"
#include "state/protocol/witness_move.hpp"
#include "state/store/store.hpp"
