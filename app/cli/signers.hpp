// The choice between a local store and a service, and the options that make it.
#pragma once

#include "app/cli/output_batch.hpp"
#include "app/client/remote.hpp"
#include "app/client/signer.hpp"

namespace hbsign::app {

// `options`, then --server and those that go with it.
std::vector<Option> with_server_options(std::vector<Option> options);
inline const Option wait_option{"--wait", "TIME",
                                "With --server: stay this long for approvals, such as 30m"};

// HBSIGN_SERVER gives way to a --store on the command line. Throws Error if there is no service,
// though the options or the environment show that one was meant.
bool uses_server(const Arguments& arguments);
Remote remote_from(const Arguments& arguments);

// For --key. It borrows `arguments`. A command that has no --server refuses HBSIGN_SERVER.
std::unique_ptr<Signer> open_signer(const Arguments& arguments);

// Runs `work`, which signs the order, and then warns if the key is running low.
void sign_or_say_how_to_resume(const Signer& signer, const state::Order& order,
                               const std::function<void(OutputBatch&)>& work);

}  // namespace hbsign::app
