// Botan 2 as a contestant: keygen SET | verify SET FOLDER
#include <botan/auto_rng.h>
#include <botan/pubkey.h>
#include <botan/xmss.h>

#include "timing.hpp"

int main(int count, char** values) {
  const std::vector<std::string> arguments(values + 1, values + count);
  if (arguments.at(0) == "keygen") {
    Botan::AutoSeeded_RNG random;
    const auto set = Botan::XMSS_Parameters::xmss_id_from_string(arguments.at(1));
    bench::report(1, [&] { const Botan::XMSS_PrivateKey key{set, random}; });
    return 0;
  }
  const Botan::XMSS_PublicKey key{bench::read_file(arguments.at(2) + "/key")};
  Botan::PK_Verifier verifier{key, ""};
  bench::report_verification(arguments.at(2), [&](const auto& message, const auto& signature) {
    return verifier.verify_message(message, signature);
  });
}
