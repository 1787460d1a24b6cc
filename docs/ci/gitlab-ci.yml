# Builds, signs, verifies and publishes firmware for each tag such as v1.2.3, through a signing
# service. No job has a stored secret. See ../ci.md.
workflow:
  rules:
    - if: $CI_COMMIT_TAG =~ /^v\d+\.\d+\.\d+$/

stages: [build, sign, verify, publish]

variables:
  HBSIGN_CONFIG: hbsign.toml

# HBSIGN_SERVER, HBSIGN_ARCHIVE_URL and HBSIGN_ARCHIVE_SHA256 are plain variables of the project.
.hbsign: &hbsign
  image: buildpack-deps:stable-curl
  before_script:
    - |
      tools=$(mktemp -d)
      curl --fail --silent --show-error --location --output "$tools/hbsign.tar.gz" "$HBSIGN_ARCHIVE_URL"
      echo "$HBSIGN_ARCHIVE_SHA256  $tools/hbsign.tar.gz" | sha256sum --check
      tar --extract --file "$tools/hbsign.tar.gz" --strip-components 1 --directory "$tools"
      export PATH="$tools/bin:$PATH"

build:
  stage: build
  script:
    - make firmware.bin
  artifacts:
    paths: [firmware.bin]

# The only job with a token. It runs no code from the repository.
sign:
  stage: sign
  <<: *hbsign
  environment: signing
  id_tokens:
    HBSIGN_TOKEN:
      aud: hbsign
  script:
    - |
      # An image's major version is one byte, so a tag such as v2026.12.1 becomes 26.12.1.
      version=${CI_COMMIT_TAG#v}
      case $version in 20[0-9][0-9].*) version=${version#20} ;; esac
      # The same tag and bytes make the same request, so a second run spends no second index.
      request="$CI_COMMIT_TAG-$(sha256sum firmware.bin | cut -c 1-16)"
      for pause in 5 30 120 0; do
        status=0
        hbsign sign --request-id "$request" --image-version "$version" firmware.bin || status=$?
        # Only exit 6 is worth another try.
        [ "$status" = 6 ] || break
        sleep "$pause"
      done
      [ "$status" = 0 ] || exit "$status"
  artifacts:
    paths: [firmware.bin.img]

verify:
  stage: verify
  <<: *hbsign
  script:
    - hbsign verify firmware.bin.img

publish:
  stage: publish
  image: buildpack-deps:stable-curl
  script:
    - |
      curl --fail --silent --show-error --header "JOB-TOKEN: $CI_JOB_TOKEN" --upload-file firmware.bin.img \
        "$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/firmware/${CI_COMMIT_TAG#v}/firmware.bin.img"
