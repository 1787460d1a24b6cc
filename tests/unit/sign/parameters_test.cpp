#include <fstream>
#include <nlohmann/json.hpp>

#include "core/sign/node_cache.hpp"
#include "core/sign/tuning_model.hpp"
#include "tests/unit/sign/fixtures.hpp"
#include "tests/unit/support/vectors.hpp"

namespace hbsign::sign {
namespace {

TEST_CASE("every set reads back from its name, and no two share one", "[parameters]") {
  CHECK(ParameterSet::standard_sets().size() == 80 + 21 + 56);
  CHECK(ParameterSet::experimental_sets().size() == 5 * 5 * 3);
  for (const auto list : {ParameterSet::standard_sets, ParameterSet::experimental_sets}) {
    for (const ParameterSet& set : list()) {
      INFO(set.name());
      const ParameterSet read = ParameterSet::parse(set.name());
      CHECK((read.scheme() == set.scheme() && read.levels() == set.levels()));
      CHECK((read.at(0).type == set.at(0).type && read.at(0).ots_type == set.at(0).ots_type));
      CHECK(read.experimental() == (list == ParameterSet::experimental_sets));
      CHECK(Winternitz{set.at(0).n, set.at(0).digit_bits}.chains() == set.at(0).chains);
    }
  }
}

TEST_CASE("names, codes and sizes are the registry's", "[parameters][vectors][third-party]") {
  const auto path = test::third_party_vectors("registry.json");
  if (!path) return;
  const auto registry = nlohmann::json::parse(std::ifstream{*path});
  for (const auto& entry : registry["lms"]) {
    for (const auto& [ots, size] : entry["signature_size"].items()) {
      const auto set = ParameterSet::parse(entry["name"].get<std::string>() + "/" + ots);
      CHECK(set.at(0).type == entry["code"].get<std::uint32_t>());
      CHECK(set.signature_size() == size.get<std::size_t>() + 4);
      CHECK(set.public_key_size() == entry["public_key_size"].get<std::size_t>() + 4);
    }
  }
  for (const char* scheme : {"xmss", "xmssmt"}) {
    for (const auto& entry : registry[scheme]) {
      const auto set = ParameterSet::parse(entry["name"].get<std::string>());
      CHECK(set.at(0).type == entry["code"].get<std::uint32_t>());
      CHECK(set.signature_size() == entry["signature_size"].get<std::size_t>());
      CHECK(set.capacity() == std::uint64_t{1} << entry["h"].get<unsigned>());
    }
  }
}

TEST_CASE("names may be short and in any letter case", "[parameters]") {
  CHECK(ParameterSet::parse("10/4, 5/8").name() ==
        "LMS_SHA256_M32_H10/LMOTS_SHA256_N32_W4,LMS_SHA256_M32_H5/LMOTS_SHA256_N32_W8");
  CHECK(ParameterSet::parse("lms_sha256_m32_h5/lmots_sha256_n32_w2,15/1").short_name() ==
        "5/2,15/1");
  CHECK(ParameterSet::parse("xmssmt-sha2_20/2_256").name() == "XMSSMT-SHA2_20/2_256");
  CHECK(ParameterSet::parse("xmss_simple-gimli-h5-d1").name() == "XMSS_SIMPLE-GIMLI-H5");
}

TEST_CASE("what is no set is refused as bad usage", "[parameters]") {
  for (const char* name :
       {"", ",", "10/4,", ",10/4", "10", "10/3", "11/4", "-5/4", "10/4/1", "XMSS-SHA2_15_256",
        "5/1,5/1,5/1,5/1,5/1,5/1,5/1,5/1,5/1", "XMSS-SHA2_10_256,5/4", "5/4,LMS_W4-GIMLI-H5",
        "LMS_SHA256_M32_H5/LMOTS_SHAKE_N32_W4", "5/4,LMS_SHA256_M24_H5/LMOTS_SHA256_N24_W4",
        "XMSS_SIMPLE-GIMLI-H15"}) {
    INFO(name);
    CHECK(failure_of([&] { ParameterSet::parse(name); }) == Failure::usage);
  }
}

TEST_CASE("capacity stops at 2^63 - 1", "[parameters]") {
  CHECK(ParameterSet::parse("20/4,20/4,20/4").capacity() == std::uint64_t{1} << 60);
  CHECK(ParameterSet::parse("25/4,25/4,15/4").capacity() == (std::uint64_t{1} << 63) - 1);
  const auto tallest = ParameterSet::parse("25/4,25/4,25/4,25/4,25/4,25/4,25/4,25/4");
  const SignatureIndex last{tallest.capacity() - 1};
  CHECK(tallest.leaf_at(0, last) == LeafIndex{0});
  CHECK(tallest.leaf_at(5, last) == LeafIndex{(1 << 13) - 1});
  CHECK(tallest.leaf_at(7, last) == LeafIndex{(1 << 25) - 2});
  CHECK(tallest.tree_at(5, last) == 0);
  CHECK(tallest.tree_at(6, last) == (1 << 13) - 1);
}

TEST_CASE("no tree's node cache reaches 8 MiB", "[parameters]") {
  for (const ParameterSet& set : ParameterSet::standard_sets()) {
    CHECK(cache_size(set.at(0)) < 8 << 20);
  }
  const TestKey made{"10/1"};
  CHECK(made.trees.nodes.at({0, 0}).at(0).size() == cache_size(made.key.parameters.at(0)));
}

}  // namespace
}  // namespace hbsign::sign
