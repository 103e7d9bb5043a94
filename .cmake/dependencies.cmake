# The executor reads the bitcode that this compiler writes, so LLVM and libFuzzer must be the compiler's own.
if(NOT CMAKE_CXX_COMPILER_ID STREQUAL "Clang" OR NOT CMAKE_CXX_COMPILER_VERSION MATCHES "^22\\.")
  message(FATAL_ERROR "wavefuzz needs clang 22, not ${CMAKE_CXX_COMPILER_ID} ${CMAKE_CXX_COMPILER_VERSION}")
endif()
file(REAL_PATH ${CMAKE_CXX_COMPILER} compiler)
cmake_path(GET compiler PARENT_PATH WAVEFUZZ_LLVM_BIN)
cmake_path(GET WAVEFUZZ_LLVM_BIN PARENT_PATH llvm_root)
# From conda-forge, the libraries come in one folder with the compiler, and must go before the system's.
if(EXISTS ${llvm_root}/conda-meta)
  list(PREPEND CMAKE_PREFIX_PATH ${llvm_root})
  list(APPEND CMAKE_INSTALL_RPATH ${llvm_root}/lib)
  # That compiler has a C library of its own, and would not look here for the system's HIP or Python.
  add_compile_options(-idirafter/usr/include)
endif()

find_package(CLI11 REQUIRED)
find_package(Eigen3 3.4 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(pugixml REQUIRED)
find_package(Threads REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(CUDAToolkit QUIET)
find_library(WAVEFUZZ_XXHASH xxhash REQUIRED)

find_path(WAVEFUZZ_LLVM_INCLUDE llvm/IR/Module.h PATHS ${llvm_root}/include NO_DEFAULT_PATH REQUIRED)
find_library(WAVEFUZZ_LLVM NAMES LLVM-22 LLVM PATHS ${llvm_root}/lib NO_DEFAULT_PATH REQUIRED)
find_library(WAVEFUZZ_LIBFUZZER NAMES clang_rt.fuzzer_no_main-x86_64 clang_rt.fuzzer_no_main
  PATHS ${llvm_root}/lib/clang/22/lib PATH_SUFFIXES linux x86_64-unknown-linux-gnu NO_DEFAULT_PATH REQUIRED)

set(rocm_roots $ENV{ROCM_PATH} /opt/rocm)
find_library(WAVEFUZZ_HIP_RUNTIME amdhip64 HINTS ${rocm_roots} PATHS /usr/lib/x86_64-linux-gnu PATH_SUFFIXES lib REQUIRED)
cmake_path(GET WAVEFUZZ_HIP_RUNTIME PARENT_PATH hip_lib)
find_path(WAVEFUZZ_HIP_INCLUDE hip/hip_runtime_api.h HINTS ${hip_lib}/../include PATHS ${rocm_roots} PATH_SUFFIXES include REQUIRED)
find_path(WAVEFUZZ_DEVICE_BITCODE ocml.bc HINTS ${hip_lib} ${rocm_roots} PATH_SUFFIXES amdgcn/bitcode REQUIRED)

add_library(hip_headers INTERFACE)
target_include_directories(hip_headers SYSTEM INTERFACE ${WAVEFUZZ_HIP_INCLUDE})
target_compile_definitions(hip_headers INTERFACE __HIP_PLATFORM_AMD__)

add_library(llvm INTERFACE)
target_include_directories(llvm SYSTEM INTERFACE ${WAVEFUZZ_LLVM_INCLUDE})
target_link_libraries(llvm INTERFACE ${WAVEFUZZ_LLVM})
