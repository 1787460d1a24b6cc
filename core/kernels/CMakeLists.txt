# The engines: lanes/ compiled once for each instruction set. Only dispatch.cpp decides which of
# them runs, so the rest of the program stays portable.
add_library(hbsign_engines OBJECT cpu/portable.cpp)
target_include_directories(hbsign_engines PRIVATE ${PROJECT_SOURCE_DIR})

function(hbsign_engine name)
  target_sources(hbsign_engines PRIVATE cpu/${name}.cpp)
  set_source_files_properties(cpu/${name}.cpp PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  hbsign_engine(avx512 -mavx512f -mavx512vl -mbmi -mbmi2)
  hbsign_engine(avx2 -mavx2 -mbmi -mbmi2)
  hbsign_engine(sha_ni -msha -msse4.1)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  hbsign_engine(neon)
  hbsign_engine(armv8_sha2 -march=armv8-a+crypto)
endif()

# Optimised in every build type, so that std::span's accessors are inlined and never shared with
# portable code. GCC would otherwise reorder a round's sums and lengthen its critical path.
target_compile_options(hbsign_engines PRIVATE -O2 $<$<CXX_COMPILER_ID:GNU>:-fno-tree-reassoc>)

add_library(hbsign_kernels STATIC $<TARGET_OBJECTS:hbsign_engines>
            blocks.cpp contracts.cpp cpu_kernel.cpp dispatch.cpp host_backend.cpp midstate.cpp
            search_plan.cpp cuda/loader.cpp)
target_link_libraries(hbsign_kernels PUBLIC hbsign_support hbs_verify)
