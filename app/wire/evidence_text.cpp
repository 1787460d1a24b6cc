#include "app/wire/evidence_text.hpp"

#include <nlohmann/json.hpp>

#include "core/support/printable.hpp"

namespace hbsign::app {

std::string describe_by(const Json& by) {
  std::string text;
  const auto add = [&](const Json& object, const std::string& name) {
    if (const auto value = text_at(object, name))
      text += (text.empty() ? "" : ", ") + name + " " + in_safe_quotes(*value);
  };
  for (const auto& item : by.items()) add(by, item.key());
  const Json& claims = member(by, "claims");
  if (claims.is_null()) return text;
  for (const char* name :
       {"repository", "repository_id", "project_path", "project_id", "ref", "sha", "actor",
        "actor_id", "user_login", "user_id", "run_id", "job_id"}) {
    add(claims, name);
  }
  return text;
}

std::string describe_image(const Json& evidence) {
  std::string text;
  if (const auto version = text_at(evidence, "image_version")) text += ", version " + *version;
  if (const auto counter = whole_at(evidence, "security_counter"))
    text += ", security counter " + std::to_string(*counter);
  return text;
}

}  // namespace hbsign::app
