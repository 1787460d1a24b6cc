# Builds, signs, verifies and publishes firmware for each tag such as v1.2.3, straight from a
# PostgreSQL store. The signing job can copy the key, so prefer the service. See ../ci.md.
#
# NEVER put an hbsign store or witness in a cache or an artifact. Every restored copy hands out the
# same indices again, and an index that signs twice lets anyone forge.
workflow:
  rules:
    - if: $CI_COMMIT_TAG =~ /^v\d+\.\d+\.\d+$/

stages: [build, sign, verify, publish]

build:
  stage: build
  script:
    - make firmware.bin
  artifacts:
    paths: [firmware.bin]

# The only job with the secrets. It runs no code from the repository. HBSIGN_STORE, HBSIGN_WITNESS
# and HBSIGN_PASSPHRASE are protected, masked variables, scoped to the environment "signing".
sign:
  stage: sign
  image: $SIGNING_IMAGE
  environment: signing
  script:
    - |
      # An image's major version is one byte, so a tag such as v2026.12.1 becomes 26.12.1.
      version=${CI_COMMIT_TAG#v}
      case $version in 20[0-9][0-9].*) version=${version#20} ;; esac
      # Devices refuse a lower counter for good, so raise it only to lock a faulty release out.
      counter=$(tr -d '[:space:]' <security-counter)
      # The same tag and bytes make the same request, so a second run spends no second index.
      request="$CI_COMMIT_TAG-$(sha256sum firmware.bin | cut -c 1-16)"
      for pause in 5 30 120 0; do
        status=0
        hbsign sign --key release --expect-pub release.pub --request-id "$request" \
          --format image --image-version "$version" --security-counter "$counter" \
          --tune 24 firmware.bin || status=$?
        # Only exit 6 is worth another try.
        [ "$status" = 6 ] || break
        sleep "$pause"
      done
      [ "$status" = 0 ] || exit "$status"
  artifacts:
    paths: [firmware.bin.img]

verify:
  stage: verify
  image: $SIGNING_IMAGE
  script:
    - hbsign verify --pub release.pub --format image firmware.bin.img

publish:
  stage: publish
  image: $SIGNING_IMAGE
  script:
    - |
      curl --fail --silent --show-error --header "JOB-TOKEN: $CI_JOB_TOKEN" --upload-file firmware.bin.img \
        "$CI_API_V4_URL/projects/$CI_PROJECT_ID/packages/generic/firmware/${CI_COMMIT_TAG#v}/firmware.bin.img"
