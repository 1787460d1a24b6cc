#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/unit/support/catch.hpp"
#include "tests/unit/verify/lms_model.hpp"

namespace hbsign::test {
namespace {

std::size_t count_sets(hbs_scheme scheme) {
  std::size_t count = 0;
  for (hbs_params params; hbs_params_at(scheme, count, &params);) count++;
  return count;
}

const hbs_hash* hash_named(const std::string& name) {
  return std::map<std::string, const hbs_hash*>{{"SHA-256", &hbs_sha256},
                                                {"SHA-512", &hbs_sha512},
                                                {"SHAKE128", &hbs_shake128},
                                                {"SHAKE256", &hbs_shake256}}
      .at(name);
}

void check_lms_pair(const nlohmann::json& lms, const nlohmann::json& ots) {
  const auto number = [](const nlohmann::json& value) { return value.get<unsigned>(); };
  INFO(lms["name"].dump() + ots["name"].dump());
  hbs_params params;
  const bool found = hbs_params_find(HBS_LMS, lms["code"], ots["code"], nullptr, &params);
  REQUIRE(found == (lms["hash"] == ots["hash"] && lms["m"] == ots["n"]));
  if (!found) return;
  CHECK(params.hash == hash_named(lms["hash"]));
  CHECK(params.n == number(ots["n"]));
  CHECK(params.digit_bits == number(ots["w"]));
  CHECK(params.chains == number(ots["p"]));
  CHECK(params.height == number(lms["h"]));
  CHECK(hbs_key_size(&params) == number(lms["public_key_size"]));
  CHECK(hbs_signature_size(&params) ==
        number(lms["signature_size"][ots["name"].get<std::string>()]));

  hbs_digits zero{};
  hbs_append_checksum(&params, &zero);
  const unsigned largest = 8U * params.n / params.digit_bits * ((1U << params.digit_bits) - 1);
  CHECK(read_big_endian({zero.bytes + params.n, 2}) == largest << number(ots["ls"]));
}

void check_xmss_set(hbs_scheme scheme, const nlohmann::json& set) {
  const auto number = [&](const char* name) { return set[name].get<unsigned>(); };
  INFO(set["name"].dump());
  hbs_params params;
  REQUIRE(hbs_params_find(scheme, number("code"), 0, nullptr, &params));
  CHECK(params.hash == hash_named(set["hash"]));
  CHECK(params.n == number("n"));
  CHECK(1U << params.digit_bits == number("w"));
  CHECK(params.chains == number("len"));
  CHECK(params.layers == number("d"));
  CHECK(params.height == number("h") / number("d"));
  CHECK(params.prefix_size == number("padding_length"));
  CHECK(hbs_index_size(&params) == number("index_size"));
  CHECK(hbs_key_size(&params) == number("public_key_size"));
  CHECK(hbs_signature_size(&params) == number("signature_size"));
}

TEST_CASE("there are 80 LMS pairs, 21 XMSS sets and 56 XMSS^MT sets", "[params]") {
  CHECK(count_sets(HBS_LMS) == 80);
  CHECK(count_sets(HBS_XMSS) == 21);
  CHECK(count_sets(HBS_XMSSMT) == 56);
}

TEST_CASE("every set is as the registry describes it", "[params][third-party]") {
  const auto path = third_party_vectors("registry.json");
  if (!path) return;
  const auto registry = nlohmann::json::parse(std::ifstream{*path});
  for (const auto& lms : registry["lms"]) {
    for (const auto& ots : registry["lmots"]) check_lms_pair(lms, ots);
  }
  for (const auto& set : registry["xmss"]) check_xmss_set(HBS_XMSS, set);
  for (const auto& set : registry["xmssmt"]) check_xmss_set(HBS_XMSSMT, set);
}

TEST_CASE("codes outside the registry name no set", "[params]") {
  hbs_params params;
  for (const std::uint32_t code : {0U, 57U, 0x105U, 0x10005U, 0x80000005U, 0xffffffffU}) {
    CAPTURE(code);
    CHECK_FALSE(hbs_params_find(HBS_LMS, code, 1, nullptr, &params));
    CHECK_FALSE(hbs_params_find(HBS_LMS, 5, code, nullptr, &params));
    CHECK_FALSE(hbs_params_find(HBS_XMSS, code, 0, nullptr, &params));
    CHECK_FALSE(hbs_params_find(HBS_XMSSMT, code, 0, nullptr, &params));
  }
  CHECK_FALSE(hbs_params_find(HBS_XMSS, 22, 0, nullptr, &params));
}

TEST_CASE("an extra set counts only when handed in, and replaces no standard one", "[params]") {
  SignedMessage renamed = model_lms({5, 4, 9}, {});
  hbs_params extra;
  REQUIRE(hbs_params_find(HBS_LMS, 5, 3, nullptr, &extra));
  const hbs_options options{nullptr, &extra, 1};
  extra.hash = &hbs_shake256;
  CHECK(renamed.verify(&options) == HBS_VALID);

  extra.hash = &hbs_sha256;
  extra.type = 0xE0000001;
  put_number(renamed.public_key, 0, extra.type);
  put_number(renamed.signature, 8 + 68 * 32, extra.type);
  CHECK(renamed.verify(&options) == HBS_VALID);
  CHECK(renamed.verify() == HBS_UNSUPPORTED);
}

}  // namespace
}  // namespace hbsign::test
