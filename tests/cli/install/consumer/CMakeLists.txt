# A separate project that uses the verifier: installed, or else fetched from HBSIGN_GIT_URL.
cmake_minimum_required(VERSION 3.21)
project(consumer C)

if(HBSIGN_GIT_URL)
  include(FetchContent)
  FetchContent_Declare(hbsign GIT_REPOSITORY ${HBSIGN_GIT_URL} GIT_TAG main)
  FetchContent_MakeAvailable(hbsign)
else()
  find_package(hbsign 1.0 REQUIRED)
endif()

add_executable(consumer main.c)
target_link_libraries(consumer PRIVATE hbsign::verify)
