# The kernels alone, for a cross compiler that has no libraries beyond C++'s own.
cmake_minimum_required(VERSION 3.21)
project(kernels_on_aarch64 LANGUAGES C CXX)
set(CMAKE_CXX_STANDARD 20)
add_compile_options(-Wall -Wextra -Wconversion -Wshadow -Werror)

cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../../../..)
add_subdirectory(${PROJECT_SOURCE_DIR}/core/verify verify EXCLUDE_FROM_ALL)
add_library(hbsign_support STATIC ${PROJECT_SOURCE_DIR}/core/support/background.cpp
                                  ${PROJECT_SOURCE_DIR}/core/support/bytes.cpp
                                  ${PROJECT_SOURCE_DIR}/core/support/shared_library.cpp)
target_include_directories(hbsign_support PUBLIC ${PROJECT_SOURCE_DIR} .)
target_compile_options(hbsign_support PRIVATE -ffunction-sections) # What needs files is left out.
add_subdirectory(${PROJECT_SOURCE_DIR}/core/kernels kernels)

add_subdirectory(.. transcript)
target_link_options(kernel_transcript PRIVATE -static -Wl,--gc-sections)
