// hbsign in process, on one thread and the kernel that $HBSIGN_KERNEL names:
//   kernels | keygen SET | verify SET FOLDER | search BYTES_BEFORE BYTES_AFTER
#include "core/kernels/midstate.hpp"
#include "core/sign/node_cache.hpp"
#include "core/sign/verification.hpp"
#include "tests/bench/host/timing.hpp"

namespace {

using namespace hbsign;

void keygen(const sign::ParameterSet& set) {
  const Bytes public_seed(set.scheme() == Scheme::hss ? 16 : set.node_size(), 1);
  const sign::Tree tree{set.at(0), public_seed, Bytes(set.node_size(), 2)};
  bench::report(1, [&] { sign::build_tree(tree, {}, ""); });
}

void verify(const sign::ParameterSet& set, const std::string& folder) {
  const PublicKey key{set.scheme(), bench::read_file(folder + "/key")};
  const hbs_key view = sign::key_view(key);
  const hbs_options* options = sign::verifier_options(key);
  bench::report_verification(folder, [&](const Bytes& message, const Bytes& signature) {
    return hbs_verify(&view, message.data(), message.size(), signature.data(), signature.size(),
                      options)
               .status == HBS_VALID;
  });
}

void search(std::size_t before, std::size_t after) {
  constexpr std::uint64_t trials = 1 << 18;
  kernels::Midstate prefix{kernels::Hash::sha256};
  prefix.update(Bytes(before, 1));
  const kernels::SearchInput job = kernels::make_job({}, prefix, Bytes(after, 2));
  std::uint64_t batch = 0;
  bench::report(trials, [&] {
    kernels::best_kernel().search(job, {trials * batch++, trials}).value();
  });
}

}  // namespace

int main(int count, char** values) {
  const std::vector<std::string> arguments(values + 1, values + count);
  const std::string& task = arguments.at(0);
  if (task == "kernels") {
    for (const auto* kernel : kernels::cpu_kernels())
      std::puts(std::string{kernel->name()}.c_str());
  } else if (task == "search") {
    search(std::stoul(arguments.at(1)), std::stoul(arguments.at(2)));
  } else if (task == "keygen") {
    keygen(sign::ParameterSet::parse(arguments.at(1)));
  } else {
    verify(sign::ParameterSet::parse(arguments.at(1)), arguments.at(2));
  }
}
