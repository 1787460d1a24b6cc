# The simulator: a project of its own, since it is built for the host and the rest for RV32.
cmake_minimum_required(VERSION 3.21)
project(hbs_sim LANGUAGES CXX)

find_package(verilator 5 REQUIRED)
set(VEXRISCV "" CACHE FILEPATH "VexRiscv.v, from the Python package pythondata-cpu-vexriscv")
if(NOT EXISTS "${VEXRISCV}")
  message(FATAL_ERROR "Set VEXRISCV to the VexRiscv.v of the Python package pythondata-cpu-vexriscv")
endif()

add_executable(hbs_sim main.cpp)
target_compile_features(hbs_sim PRIVATE cxx_std_17)
target_compile_options(hbs_sim PRIVATE -O2)
# Each of the many generated files would spend a second on Verilator's headers.
set_target_properties(hbs_sim PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

file(GLOB rtl CONFIGURE_DEPENDS ../rtl/*.v)
set(engines 0)
foreach(design software sha256 sha256xmss chain leaf)
  verilate(hbs_sim PREFIX V${design} TOP_MODULE hbs_testbench INCLUDE_DIRS ../rtl
           SOURCES vexriscv.vlt hbs_testbench.v ${rtl} ${VEXRISCV}
           VERILATOR_ARGS -GENGINES=${engines} -Wall -O3 --inline-mult 0
                          --x-assign fast --x-initial fast)
  math(EXPR engines "${engines} + 1")
endforeach()
