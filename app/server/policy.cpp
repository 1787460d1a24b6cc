#include "app/server/policy.hpp"

#include <nlohmann/json.hpp>

#include <algorithm>
#include <filesystem>

#include "app/server/policy_checks.hpp"
#include "app/wire/certificate_form.hpp"
#include "core/support/http_client.hpp"
#include "core/support/numbers.hpp"
#include "core/support/sha256.hpp"
#include "core/support/text.hpp"
#include "state/protocol/gate.hpp"

namespace hbsign::app::server {
namespace {

constexpr std::uint64_t default_max_tune = 27;
constexpr std::size_t max_grant_name = 64;

// One object of the policy, with no fields but the `known` ones, if any are listed.
class Section {
 public:
  Section(const Json& object, std::string name, const std::vector<std::string>& known)
      : object_{object}, name_{std::move(name)} {
    require(object.is_object(), "is not an object", "write it in braces");
    std::string listed;
    for (const std::string& field : known) listed += (listed.empty() ? "" : ", ") + field;
    for (const auto& [field, value] : object.items()) {
      require(known.empty() || std::ranges::count(known, field) > 0,
              "has the unknown field " + in_quotes(field), "its fields are " + listed);
    }
  }

  void require(bool holds, const std::string& fault, const std::string& hint) const {
    if (!holds) throw Error{Failure::usage, "in the policy, " + name_ + " " + fault, hint};
  }

  bool has(const std::string& field) const { return object_.contains(field); }

  std::string text(const std::string& field) const {
    std::string value = text_at(object_, field).value_or("");
    require_valid(!value.empty(), field, "a string that is not empty");
    return value;
  }

  std::vector<std::string> texts(const std::string& field, std::size_t least = 1) const {
    std::vector<std::string> values;
    for (const Json& item : list_at(object_, field)) values.push_back(as_text(item).value_or(""));
    require_valid(member(object_, field).is_array() && values.size() >= least &&
                      std::ranges::count(values, "") == 0,
                  field, least > 0 ? "a list of one or more strings" : "a list of strings");
    return values;
  }

  const Json& list(const std::string& field) const {
    require_valid(!has(field) || member(object_, field).is_array(), field, "a list");
    return list_at(object_, field);
  }

  std::optional<std::uint64_t> number(const std::string& field, std::uint64_t least,
                                      std::uint64_t most) const {
    const std::optional<std::uint64_t> value = whole_at(object_, field);
    require_valid(!has(field) || (value && least <= *value && *value <= most), field,
                  "a whole number from " + std::to_string(least) + " to " + std::to_string(most) +
                      ", or leave it out");
    return value;
  }

  bool flag(const std::string& field) const {
    require_valid(!has(field) || member(object_, field).is_boolean(), field, "true or false");
    return member(object_, field) == true;
  }

  Bytes digest(const std::string& field) const {
    Bytes value = from_hex(text(field)).value_or(Bytes{});
    require_valid(value.size() == Sha256Digest{}.size(), field,
                  "a SHA-256 in 64 hexadecimal digits");
    return value;
  }

  std::optional<std::string> path(const std::string& field,
                                  const std::filesystem::path& base) const {
    if (!has(field)) return std::nullopt;
    return (base / text(field)).string();
  }

 private:
  void require_valid(bool holds, const std::string& field, const std::string& wanted) const {
    require(holds, (has(field) ? "has a wrong " : "lacks ") + in_quotes(field), "give " + wanted);
  }

  const Json& object_;
  std::string name_;
};

void read_holder(const Json& object, const Section& section, const Policy& policy, Grant& grant) {
  if (section.has("actor_ids")) grant.actor_ids = section.texts("actor_ids", /*least=*/0);
  if (section.has("token_sha256")) {
    section.require(!section.has("issuer") && !section.has("claims"),
                    "has a static token beside an issuer or claims", "make it two grants");
    grant.token_sha256 = section.digest("token_sha256");
    section.require(grant.token_sha256 != to_bytes(sha256({})), "has the hash of an empty token",
                    "hash the token's text; was its variable set?");
    return;
  }
  section.require(section.has("issuer"), "is for nobody",
                  R"(give "issuer" and "claims", or "token_sha256")");
  grant.issuer = section.text("issuer");
  section.require(std::ranges::count(policy.issuers, grant.issuer, &Issuer::url) > 0,
                  "names an issuer that \"issuers\" lacks", "list it there, spelt the same");
  if (section.has("claims")) {
    const Section claims{
        member(object, "claims"), "\"claims\" of grant " + in_quotes(grant.name), {}};
    grant.claims = claims_in(member(object, "claims"));
    for (const auto& [name, value] : member(object, "claims").items()) {
      claims.require(
          grant.claims.count(name) == (value.is_array() ? value.size() : 1) && !value.empty(),
          "has a wrong " + in_quotes(name),
          "give a string, a number, true, false or a list of those");
    }
  }
  const bool narrows = std::ranges::any_of(grant.claims, [](const Claims::value_type& claim) {
    const auto& [name, pattern] = claim;
    return name != "iss" && name != "aud" && pattern != "true" && pattern != "false" &&
           pattern.find_first_not_of('*') != pattern.npos;
  });
  section.require(narrows, "would let in everyone who has an account with its issuer",
                  "bind \"claims\" to an id, such as repository_id or project_id");
}

void read_limits(const Section& section, Grant& grant) {
  constexpr std::uint64_t largest = std::numeric_limits<std::uint32_t>::max();
  if (section.has("formats")) grant.formats = section.texts("formats");
  for (const std::string& format : grant.formats) formats::format_named(format);
  grant.per_day = section.number("per_day", 0, largest);
  grant.max_tune = section.number("max_tune", 0, 63).value_or(default_max_tune);
  grant.max_security_counter = section.number("max_security_counter", 0, largest);
  const auto signs_anything = [](const std::string& name) {
    return name == "raw" || name == "lms";
  };
  section.require(
      !grant.max_security_counter ||
          (!grant.formats.empty() && std::ranges::none_of(grant.formats, signs_anything)),
      "has \"max_security_counter\" and allows raw or lms, which can sign any image",
      "list other \"formats\"");

  grant.approvals = section.number("approvals", 1, 64).value_or(0);
  const std::string field = "approval_lifetime";
  grant.approval_lifetime =
      std::chrono::duration_cast<std::chrono::microseconds>(std::chrono::duration<double>{
          parse_duration(field, section.has(field) ? section.text(field) : "1d")});
  section.require(grant.approval_lifetime <= state::max_approval_lifetime,
                  "has too long an " + in_quotes(field), "give at most 7d");
}

void read_certificate_limits(const Section& section, const ReadFile& read_file, Grant& grant) {
  const bool issues = std::ranges::count(grant.rights, Right::issue) > 0;
  for (const std::string field : {"issuer_file", "max_days", "extensions"}) {
    section.require(issues || !section.has(field),
                    "has " + in_quotes(field) + " without the right \"issue\"",
                    "add that right, or leave the field out");
  }
  if (!issues) return;
  section.require(grant.approvals == 0,
                  "has the right \"issue\", to which \"approvals\" do not apply",
                  "make it two grants");
  const std::string path = section.text("issuer_file");
  grant.issuer_certificate = one_der_object(read_file(path, "issuer's certificate"),
                                            "the issuer's certificate " + in_quotes(path));
  grant.max_days = section.number("max_days", 1, max_certificate_days).value_or(formats::leaf_days);
  if (section.has("extensions")) grant.extensions = section.texts("extensions", /*least=*/0);
}

Grant read_grant(const Json& object, const Policy& policy, const ReadFile& read_file) {
  const Section section{
      object,
      "grant " + (text_at(object, "name") ? in_quotes(text_at(object, "name").value_or(""))
                                          : std::to_string(policy.grants.size() + 1)),
      {"name", "issuer", "claims", "token_sha256", "actor_ids", "keys", "may", "formats", "per_day",
       "max_tune", "max_security_counter", "approvals", "approval_lifetime", "issuer_file",
       "max_days", "extensions"}};
  Grant grant;
  grant.name = section.text("name");
  // The name goes before a request id, with a slash between.
  section.require(grant.name.size() <= max_grant_name && grant.name.find('/') == grant.name.npos,
                  "has an unusable name", "give at most 64 bytes, with no slash");
  section.require(std::ranges::count(policy.grants, grant.name, &Grant::name) == 0, "comes twice",
                  "give each grant a name of its own");
  read_holder(object, section, policy, grant);
  grant.keys = section.texts("keys");
  for (const std::string& right : section.texts("may")) {
    const std::map<std::string, Right> rights{{"sign", Right::sign},
                                              {"issue", Right::issue},
                                              {"approve", Right::approve},
                                              {"read", Right::read},
                                              {"unlock", Right::unlock}};
    section.require(rights.contains(right), "has the unknown right " + in_quotes(right),
                    "choose from sign, issue, approve, read and unlock");
    grant.rights.push_back(rights.at(right));
  }
  read_limits(section, grant);
  read_certificate_limits(section, read_file, grant);
  return grant;
}

}  // namespace

bool Grant::covers(const std::string& key) const { return std::ranges::count(keys, key) > 0; }

bool Grant::may(Right right, const std::string& key) const {
  return covers(key) && std::ranges::count(rights, right) > 0;
}

bool Grant::allows(std::string_view format) const {
  return formats.empty() || std::ranges::count(formats, format) > 0;
}

Claims claims_in(const Json& object) {
  Claims claims;
  for (const auto& [name, value] : object.items()) {
    for (const Json& one : value.is_array() ? value : Json::array({value})) {
      if (one.is_primitive() && !one.is_null())
        claims.emplace(name, as_text(one).value_or(json_line(one)));
    }
  }
  return claims;
}

Policy read_policy(const std::string& path, const ReadFile& read_file) {
  const Json document = parse_json(text_of(to_utf8(read_file(path, "policy")).value_or(Secret{})),
                                   "the policy " + in_quotes(path));
  const std::filesystem::path base = std::filesystem::absolute(path).parent_path();
  const Section top{document, "the top level", {"issuers", "keys", "grants", "notify_url"}};
  top.require(top.has("grants"), "lacks \"grants\"", "list who may do what");

  const std::vector<std::string> usual_actor_claims{"actor_id",
                                                    "user_id"};  // GitHub's and GitLab's.
  const ReadFile read_beside = [&](const std::string& name, const std::string& role) {
    return read_file(base / name, role);
  };
  Policy policy;
  if (top.has("notify_url"))
    check_url(policy.notify_url.emplace(top.text("notify_url")), "the policy's \"notify_url\"");
  for (const Json& object : top.list("issuers")) {
    const Section section{object,
                          "issuer " + std::to_string(policy.issuers.size() + 1),
                          {"issuer", "audience", "jwks_file", "ca_file", "actor_claim"}};
    const std::string url = section.text("issuer");
    section.require(std::ranges::count(policy.issuers, url, &Issuer::url) == 0,
                    "repeats an earlier one", "list each issuer once");
    for (const auto& [field, role] :
         {std::pair{"jwks_file", "JWK Set"}, {"ca_file", "CA certificate"}}) {
      if (const auto file = section.path(field, base))
        read_file(*file, role);  // It must be readable.
    }
    policy.issuers.push_back(std::make_shared<Issuer>(
        Issuer::Settings{url, section.text("audience"), section.path("jwks_file", base),
                         section.path("ca_file", base),
                         section.has("actor_claim") ? std::vector{section.text("actor_claim")}
                                                    : usual_actor_claims}));
  }
  top.require(!top.has("keys") || member(document, "keys").is_object(), "has a wrong \"keys\"",
              "give an object with a member for each key");
  for (const auto& [name, settings] : member(document, "keys").items()) {
    const Section section{
        settings, "key " + in_quotes(name), {"passphrase_file", "fingerprint", "local_witness"}};
    KeySettings& key = policy.keys[name];
    key.passphrase_file = section.path("passphrase_file", base);
    key.local_witness = section.flag("local_witness");
    if (section.has("fingerprint")) key.fingerprint = to_hex(section.digest("fingerprint"));
  }
  for (const Json& object : top.list("grants")) {
    policy.grants.push_back(read_grant(object, policy, read_beside));
    for (const std::string& name : policy.grants.back().keys) policy.keys[name];
  }
  check_approvers(policy);
  return policy;
}

}  // namespace hbsign::app::server
