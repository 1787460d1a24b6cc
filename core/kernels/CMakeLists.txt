# The routines: lanes/ compiled once for each instruction set. Only dispatch.cpp decides which of
# them runs, so the rest of the program stays portable.
add_library(hbsign_routines OBJECT cpu/portable.cpp)
target_include_directories(hbsign_routines PRIVATE ${PROJECT_SOURCE_DIR})

function(hbsign_routines name)
  target_sources(hbsign_routines PRIVATE cpu/${name}.cpp)
  set_source_files_properties(cpu/${name}.cpp PROPERTIES COMPILE_OPTIONS "${ARGN}")
endfunction()

if(CMAKE_SYSTEM_PROCESSOR MATCHES "^(x86_64|amd64|AMD64)$")
  hbsign_routines(avx512 -mavx512f -mavx512vl -mbmi -mbmi2)
  hbsign_routines(avx2 -mavx2 -mbmi -mbmi2)
  hbsign_routines(sha_ni -msha -msse4.1)
  hbsign_routines(sha_ni_avx -msha -mavx -mprefer-vector-width=128)
elseif(CMAKE_SYSTEM_PROCESSOR MATCHES "^(aarch64|arm64)$")
  hbsign_routines(neon)
  hbsign_routines(armv8_sha2 -march=armv8-a+crypto)
endif()

# Optimised in every build type, so that std::span's accessors are inlined and never shared with
# portable code.
if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-fsanitize")
  target_compile_options(hbsign_routines PRIVATE -Og)
else()
  target_compile_options(hbsign_routines PRIVATE -O2)
endif()

add_library(hbsign_kernels STATIC $<TARGET_OBJECTS:hbsign_routines>
            blocks.cpp contracts.cpp cpu_kernel.cpp dispatch.cpp host_backend.cpp midstate.cpp
            raced_kernel.cpp search_plan.cpp side_by_side.cpp cuda/gpu_kernel.cpp cuda/loader.cpp)
set_target_properties(hbsign_kernels PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(hbsign_kernels PUBLIC hbsign_support hbs_verify)

# The optional GPU module. nvcc is called directly, so that its PyPI packages serve as a toolkit.
set(HBSIGN_NVCC "" CACHE FILEPATH "The nvcc with which to build hbsign-cuda.so; empty for none")
set(HBSIGN_NVCC_TARGETS "-gencode=arch=compute_90,code=sm_90;-gencode=arch=compute_75,code=compute_75"
    CACHE STRING "The cards to build for: by default the H100, and PTX for any other since Turing")
if(HBSIGN_NVCC)
  set(module ${PROJECT_BINARY_DIR}/hbsign-cuda.so)
  cmake_path(GET HBSIGN_NVCC PARENT_PATH toolkit_bin)
  file(GLOB module_sources cuda/*.cu cuda/*.cuh cuda/module.hpp lanes/*.hpp)
  add_custom_command(OUTPUT ${module} DEPENDS ${module_sources} VERBATIM
    COMMAND ${HBSIGN_NVCC} -std=c++20 -O2 -shared ${HBSIGN_NVCC_TARGETS} --resource-usage
            --Werror all-warnings -Xcompiler=-fPIC,-fvisibility=hidden -I${PROJECT_SOURCE_DIR}
            -L${toolkit_bin}/../lib ${CMAKE_CURRENT_SOURCE_DIR}/cuda/module.cu -o ${module})
  add_custom_target(hbsign_cuda ALL DEPENDS ${module})
  install(FILES ${module} DESTINATION lib/hbsign)
endif()
