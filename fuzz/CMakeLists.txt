function(add_folder_library folder)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_library(wavefuzz_${folder} STATIC ${sources})
  target_link_libraries(wavefuzz_${folder} PUBLIC ${ARGN})
endfunction()

set(shared ${PROJECT_BINARY_DIR}/share/wavefuzz)

add_subdirectory(sim)
add_folder_library(case wavefuzz_reports nlohmann_json::nlohmann_json ${WAVEFUZZ_XXHASH})
add_folder_library(check wavefuzz_reference wavefuzz_case)
add_folder_library(toolchain wavefuzz_reports ${WAVEFUZZ_XXHASH})
add_folder_library(driver wavefuzz_case wavefuzz_toolchain tomlplusplus::tomlplusplus)
file(GLOB campaign_sources CONFIGURE_DEPENDS driver/campaign/*.cpp)
target_sources(wavefuzz_driver PRIVATE ${campaign_sources})
set_source_files_properties(toolchain/installation.cpp PROPERTIES COMPILE_DEFINITIONS
  "WAVEFUZZ_LLVM_BIN=\"${WAVEFUZZ_LLVM_BIN}\";WAVEFUZZ_NVCC=\"${CUDAToolkit_NVCC_EXECUTABLE}\";WAVEFUZZ_HIP_INCLUDE=\"${WAVEFUZZ_HIP_INCLUDE}\";WAVEFUZZ_DEVICE_BITCODE=\"${WAVEFUZZ_DEVICE_BITCODE}\"")

# What is in device/runtime/ differs from device to device; the rest of a worker is built once.
file(GLOB worker_sources CONFIGURE_DEPENDS driver/worker/*.cpp device/*.cpp)
list(FILTER worker_sources EXCLUDE REGEX "main.cpp$")
add_library(wavefuzz_worker OBJECT ${worker_sources})
target_link_libraries(wavefuzz_worker PUBLIC wavefuzz_check wavefuzz_driver ${WAVEFUZZ_LIBFUZZER} OpenMP::OpenMP_CXX Threads::Threads ${CMAKE_DL_LIBS})

add_library(wavefuzz_worker_main OBJECT driver/worker/main.cpp)

# Makes `name` a host of targets for a family of devices. The family's runtime library is the caller's to link.
function(link_host name family)
  file(GLOB device_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/fuzz/device/runtime/*.cpp)
  target_sources(${name} PRIVATE ${device_sources})
  target_link_libraries(${name} PRIVATE wavefuzz_worker)
  if(family STREQUAL cuda)
    target_include_directories(${name} SYSTEM BEFORE PRIVATE ${PROJECT_SOURCE_DIR}/fuzz/toolchain/headers/hip_on_cuda
      ${PROJECT_BINARY_DIR}/share/wavefuzz/names ${CUDAToolkit_INCLUDE_DIRS})
  else()
    target_link_libraries(${name} PRIVATE hip_headers)
  endif()
  if(family STREQUAL sim)
    target_compile_definitions(${name} PRIVATE WAVEFUZZ_ON_EXECUTOR)
  endif()
endfunction()

# A program that loads compiled targets.
function(add_host name family)
  add_executable(${name})
  link_host(${name} ${family})
  target_link_libraries(${name} PRIVATE ${ARGN})
  # A target's library finds its declarations' home and the coverage hooks here.
  target_link_options(${name} PRIVATE
    "LINKER:--export-dynamic-symbol=_ZN8wavefuzz4link*,--export-dynamic-symbol=*__sanitizer_*,--export-dynamic-symbol=__sancov_*")
endfunction()

function(add_worker family)
  add_host(wavefuzz-worker-${family} ${family} wavefuzz_worker_main ${ARGN})
  add_dependencies(wavefuzz wavefuzz-worker-${family})
endfunction()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(wavefuzz ${cli_sources})
target_link_libraries(wavefuzz PRIVATE wavefuzz_driver CLI11::CLI11)
target_compile_definitions(wavefuzz PRIVATE WAVEFUZZ_VERSION="${PROJECT_VERSION}")

add_worker(sim wavefuzz_sim)
add_worker(hip ${WAVEFUZZ_HIP_RUNTIME})
if(CUDAToolkit_FOUND)
  add_worker(cuda CUDA::cudart)
endif()

if(BUILD_TESTING)
  add_subdirectory(bench)
endif()

file(MAKE_DIRECTORY ${shared})
foreach(folder kernels fuzz/include fuzz/python fuzz/reproducer fuzz/toolchain/headers)
  cmake_path(GET folder FILENAME name)
  file(RELATIVE_PATH way ${shared} ${PROJECT_SOURCE_DIR}/${folder})
  file(CREATE_LINK ${way} ${shared}/${name} SYMBOLIC)
endforeach()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS toolchain/names.txt)
file(STRINGS toolchain/names.txt names REGEX "^[A-Z]")
list(TRANSFORM names REPLACE "^([^ ]+)$" "\\1 \\1")
list(TRANSFORM names REPLACE "(.+) (.+)" "#define hip\\1 cuda\\2\n" OUTPUT_VARIABLE hip_names)
list(TRANSFORM names REPLACE "(.+) (.+)" "#define cuda\\2 hip\\1\n" OUTPUT_VARIABLE cuda_names)
foreach(spelling hip cuda)
  string(JOIN "" definitions ${${spelling}_names})
  file(CONFIGURE OUTPUT ${shared}/names/wavefuzz_${spelling}_names.h CONTENT "${definitions}")
endforeach()

add_subdirectory(python)
