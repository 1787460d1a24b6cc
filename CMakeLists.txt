cmake_minimum_required(VERSION 3.21)
project(hbsign VERSION 1.0.0 LANGUAGES C
        DESCRIPTION "Signer for the stateful hash-based signatures LMS/HSS and XMSS/XMSS^MT")

# A project that includes this one gets the C verifier alone, and needs no C++ compiler.
option(HBSIGN_SIGNER "Build the hbsign command as well as the verifier" ${PROJECT_IS_TOP_LEVEL})
option(HBSIGN_RISCV "Build the RV32 port, which needs a cross compiler" OFF)
option(HBSIGN_TESTS "Build the unit tests and benchmarks" OFF)
option(HBSIGN_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL)
  add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Wall;-Wextra;-Wconversion;-Wshadow>")
  if(HBSIGN_WERROR)
    add_compile_options("$<$<COMPILE_LANGUAGE:C,CXX>:-Werror>")
  endif()
endif()

add_subdirectory(core/verify)
add_subdirectory(core/variants)
if(HBSIGN_RISCV)
  add_subdirectory(core/ports/riscv)
endif()
if(PROJECT_IS_TOP_LEVEL)
  include(app/packaging/verifier.cmake)
endif()

if(NOT HBSIGN_SIGNER)
  return()
endif()

enable_language(CXX)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)

find_package(OpenSSL 3.0 REQUIRED COMPONENTS Crypto)
find_package(Threads REQUIRED)
find_package(nlohmann_json 3.9 REQUIRED)

add_subdirectory(core/support)
add_subdirectory(core/kernels)
add_subdirectory(core/sign)
add_subdirectory(formats)
add_subdirectory(app)
if(PROJECT_IS_TOP_LEVEL)
  add_subdirectory(app/packaging)
endif()

if(HBSIGN_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
