# RV32IM without an operating system, on Debian's gcc-riscv64-unknown-elf.
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_SYSTEM_PROCESSOR riscv32)
set(CMAKE_C_COMPILER riscv64-unknown-elf-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)

set(CMAKE_ASM_FLAGS_INIT "-march=rv32im -mabi=ilp32")
set(CMAKE_C_FLAGS_INIT "${CMAKE_ASM_FLAGS_INIT} -ffreestanding -ffunction-sections -fdata-sections")
