#include "app/cli/stored_key.hpp"

#include "app/cli/resources.hpp"
#include "app/cli/store_access.hpp"
#include "formats/envelope.hpp"
#include "state/signing/key_store.hpp"
#include "state/signing/tree_cache.hpp"

namespace hbsign::app {

PublicKey stored_public_key(const Arguments& arguments, const std::string& name) {
  return open_store(arguments).key(name).public_key;
}

CertificateSignature sign_certificate(const Arguments& arguments, const std::string& name,
                                      ByteView to_be_signed, const std::string& output) {
  state::Store store = open_store(arguments);
  state::KeyStore keys{store, name};
  check_allowed(arguments, keys.key().parameters);
  const sign::Resources resources = resources_from(arguments);
  sign::check_device(resources, keys.key().parameters);
  const state::Request request{.id = state::fresh_request_id(),
                               .format = std::string{name_of(formats::Format::x509)},
                               .tuned = std::nullopt,
                               .items = {{output, sha256(to_be_signed)}},
                               .options = {}};
  keys.check(request);
  const sign::PrivateKey key = unseal(arguments, keys.key());

  state::TreeCache trees{store.database(), keys.key().id};
  auto reservation = std::get<sign::Reservation>(std::move(keys.reserve(request).at(0)));
  const Message message{nullptr, to_bytes(to_be_signed), std::nullopt};
  const sign::Signature signature =
      keys.record(sign::Signer{key, trees, resources}.sign(std::move(reservation), message))
          .signature;
  warn_if_low(keys.key());
  return {signature.bytes, static_cast<std::uint64_t>(signature.index), keys.key().remaining()};
}

}  // namespace hbsign::app
