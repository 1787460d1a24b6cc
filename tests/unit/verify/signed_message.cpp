#include "tests/unit/verify/signed_message.hpp"

#include <algorithm>

namespace hbsign::test {

SignedMessage SignedMessage::from(const Vector& vector) {
  static const std::map<std::string, hbs_scheme> schemes{
      {"lms", HBS_LMS}, {"hss", HBS_HSS}, {"xmss", HBS_XMSS}, {"xmssmt", HBS_XMSSMT}};
  return {vector.text("id"), schemes.at(vector.text("scheme")), vector.bytes("public_key"),
          vector.bytes("message"), vector.bytes("signature")};
}

hbs_status SignedMessage::verify(const hbs_options* options) const {
  const hbs_key view = key();
  return hbs_verify(&view, message.data(), message.size(), signature.data(), signature.size(),
                    options)
      .status;
}

hbs_status SignedMessage::init(hbs_verifier& verifier, const hbs_options* options) const {
  const hbs_key view = key();
  return hbs_verify_init(&verifier, &view, signature.data(), signature.size(), options);
}

const std::vector<SignedMessage>& own_valid_vectors() {
  static const auto all = [] {
    std::vector<SignedMessage> valid;
    for (const Vector& vector : read_vectors("tests/vectors/verify")) {
      if (vector.flag("valid")) valid.push_back(SignedMessage::from(vector));
    }
    return valid;
  }();
  return all;
}

const std::vector<SignedMessage>& one_of_each_scheme() {
  static const auto chosen = [] {
    std::vector<SignedMessage> shortest(4);
    for (const SignedMessage& candidate : own_valid_vectors()) {
      if (candidate.message.empty()) continue;
      if (candidate.scheme == HBS_HSS && candidate.public_key[3] == 1) continue;
      SignedMessage& best = shortest.at(candidate.scheme - 1U);
      if (best.id.empty() || candidate.signature.size() < best.signature.size()) best = candidate;
    }
    return shortest;
  }();
  return chosen;
}

void put_number(Bytes& bytes, std::size_t offset, std::uint64_t value, std::size_t width) {
  for (std::size_t i = width; i-- > 0; value >>= 8) {
    bytes.at(offset + i) = static_cast<std::uint8_t>(value);
  }
}

}  // namespace hbsign::test
