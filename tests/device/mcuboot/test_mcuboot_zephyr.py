"""The Zephyr module's CMake, under stand-ins for the little of Zephyr's that it calls. Zephyr itself is not run."""

import sys
from pathlib import Path

import pytest

from device.mcuboot.fleet import Fleet, flipped, signed_size
from device.mcuboot.stand_in import HERE, PORT, USUAL, Answer, Slot, outcome, write_headers
from harness.process import run

ZEPHYR = """cmake_minimum_required(VERSION 3.20)
project(zephyr C)
add_library(zephyr_interface INTERFACE)
add_custom_target(zephyr_generated_headers)
add_custom_target(zephyr_property_target)
macro(zephyr_get variable)
  set(${variable} ${FROM_SYSBUILD})
endmacro()
macro(zephyr_library_named name)
  set(library ${name})
  add_library(${name} STATIC)
  target_link_libraries(${name} PUBLIC zephyr_interface)
endmacro()
foreach(what sources include_directories link_libraries compile_definitions)
  cmake_language(EVAL CODE "
    function(zephyr_library_${what})
      target_${what}(\\${library} PRIVATE \\${ARGV})
    endfunction()
    function(zephyr_${what})
      target_${what}(zephyr_interface INTERFACE \\${ARGV})
    endfunction()")
endforeach()
"""

IMGTOOL_STEPS = """
set(sign ${PYTHON} ${IMGTOOL} sign -k ${KEYS}/ecdsa.pem -v 1.0.0 -H 0x200 --pad-header -S 0x20000 --align 8)
set(encrypt --encrypt ${KEYS}/encryption.pem)
set_property(GLOBAL APPEND PROPERTY extra_post_build_commands
  COMMAND ${CMAKE_COMMAND} -E touch unrelated.bin
  COMMAND ${sign} ${KEYS}/app.bin zephyr.signed.bin
  COMMAND ${sign} ${encrypt} ${KEYS}/app.bin zephyr.signed.encrypted.bin
  COMMAND ${sign} ${encrypt} --clear --hex-addr 0xc000 ${KEYS}/app.bin zephyr.signed.hex)
"""


def configure(user, text, code=0, **variables):
    user.write("CMakeLists.txt", f"{ZEPHYR}add_subdirectory({PORT}/zephyr module)\n{text}")
    definitions = [f"-D{name}={value}" for name, value in variables.items()]
    return run("cmake", "-GNinja", "-Bbuild", *definitions, cwd=user.dir, code=code)


def test_the_module_builds_the_glue_and_the_verifier_into_the_loader(hbsign):
    fleet = Fleet(hbsign)
    write_headers(hbsign.dir / "mcuboot/boot/bootutil/src")
    loader = f"""add_library(MCUBOOT_BOOTUTIL INTERFACE)
        target_compile_definitions(MCUBOOT_BOOTUTIL INTERFACE {" ".join(USUAL)})
        add_executable(loader empty.c)
        target_link_libraries(loader hbs_mcuboot)"""
    hbsign.write("empty.c", "")
    settings = {"CONFIG_HBSIGN": "y", "CONFIG_HBSIGN_LMS": "y", "CONFIG_HBSIGN_ALONE": "y"}
    settings |= {"CONFIG_HBSIGN_SIGNATURE_SIZE": 3072, "ZEPHYR_MCUBOOT_MODULE_DIR": hbsign.dir / "mcuboot"}
    assert "Set CONFIG_HBSIGN_KEYS_SOURCE" in configure(hbsign, loader, code=1, **settings).stderr
    configure(hbsign, loader, CONFIG_HBSIGN_KEYS_SOURCE="${APP_DIR}/loader.c", APP_DIR=HERE)
    run("cmake", "--build", "build", "--parallel", 2, cwd=hbsign.dir)

    assert not list(hbsign.dir.glob("build/**/xmss*.o")), "an option that Kconfig leaves unset is off"
    for image, expected in (fleet.hybrid(), Answer.SUCCESS), (flipped(fleet.hybrid(), 600), Answer.FAILURE):
        printed = run(hbsign.dir / "build/loader", stdin=Slot(image, [fleet.key("boot")]).packed()).stdout
        assert outcome(printed)[0] == expected


@pytest.fixture
def application(hbsign):
    """Configures an application whose signing script is the module's, on top of a stand-in for Zephyr's."""
    Fleet(hbsign).key("boot")
    text = """get_target_property(script zephyr_property_target SIGNING_SCRIPT)
        include(${script})
        get_property(steps GLOBAL PROPERTY extra_post_build_commands)
        add_custom_target(images ALL ${steps})"""
    tools = {"HBSIGN": hbsign.binary, "PYTHON": sys.executable, "IMGTOOL": Path(sys.executable).with_name("imgtool")}

    def application(zephyrs_steps=IMGTOOL_STEPS, **variables):
        hbsign.write("cmake/mcuboot.cmake", zephyrs_steps)
        return configure(hbsign, text, ZEPHYR_BASE=hbsign.dir, KEYS=hbsign.dir, **tools, **variables)

    return application


def test_the_signing_step_adds_our_signature_to_every_image_or_leaves_none(hbsign, application):
    build = hbsign.dir / "build"
    application(CONFIG_HBSIGN_KEY="boot", CONFIG_HBSIGN_SIGN_OPTIONS="--embed-key")
    run("cmake", "--build", build, env=hbsign.environment())
    encrypted, clear = ((build / f"zephyr.signed.encrypted{twin}.bin").read_bytes() for twin in ("", ".clear"))
    (build / "installed.bin").write_bytes(clear[: signed_size(clear)] + encrypted[signed_size(clear) :])
    assert hbsign.read("boot.raw") in encrypted
    images = [build / name for name in ("zephyr.signed.bin", "installed.bin", "zephyr.signed.hex")]
    assert [hbsign.json("verify", "--pub", "boot.pub", "--format", "image", path)["index"] for path in images] == [
        0,
        1,
        2,
    ]

    application(CONFIG_HBSIGN_KEY="absent")
    assert run("cmake", "--build", build, env=hbsign.environment(), code=None).code != 0
    assert not any((build / f"zephyr.signed.{name}").exists() for name in ("bin", "encrypted.bin", "hex"))


def test_a_key_that_would_sign_nothing_stops_the_configuration(application):
    assert "makes no image" in application("", CONFIG_HBSIGN_KEY="boot", code=1).stderr
    assert "sysbuild signs with" in application(CONFIG_HBSIGN_KEY="boot", FROM_SYSBUILD="vendor.cmake", code=1).stderr
