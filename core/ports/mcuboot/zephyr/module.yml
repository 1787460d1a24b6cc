name: hbsign
build:
  cmake: zephyr
  kconfig: zephyr/Kconfig
