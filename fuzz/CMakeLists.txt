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

# Two files differ from device to device; the rest of a worker is built once.
file(GLOB worker_sources CONFIGURE_DEPENDS driver/worker/*.cpp)
list(FILTER worker_sources EXCLUDE REGEX "main.cpp$")
add_library(wavefuzz_worker OBJECT ${worker_sources} device/mirror.cpp device/rank_threads.cpp)
target_link_libraries(wavefuzz_worker PUBLIC wavefuzz_check wavefuzz_driver ${WAVEFUZZ_LIBFUZZER} Threads::Threads ${CMAKE_DL_LIBS})

add_library(wavefuzz_worker_main OBJECT driver/worker/main.cpp)

# A program that loads targets for one family of devices.
function(add_host name)
  add_executable(${name} ${PROJECT_SOURCE_DIR}/fuzz/device/device.cpp ${PROJECT_SOURCE_DIR}/fuzz/device/inspector.cpp)
  target_link_libraries(${name} PRIVATE wavefuzz_worker ${ARGN})
  if(wavefuzz_sim IN_LIST ARGN)
    target_compile_definitions(${name} PRIVATE WAVEFUZZ_ON_EXECUTOR)
  endif()
  # A target's library finds its declarations' home and the coverage hooks here.
  target_link_options(${name} PRIVATE
    "LINKER:--export-dynamic-symbol=_ZN8wavefuzz4link*,--export-dynamic-symbol=*__sanitizer_*,--export-dynamic-symbol=__sancov_*")
endfunction()

function(add_worker family)
  add_host(wavefuzz-worker-${family} wavefuzz_worker_main ${ARGN})
  add_dependencies(wavefuzz wavefuzz-worker-${family})
endfunction()

file(GLOB cli_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(wavefuzz ${cli_sources})
target_link_libraries(wavefuzz PRIVATE wavefuzz_driver CLI11::CLI11)
target_compile_definitions(wavefuzz PRIVATE WAVEFUZZ_VERSION="${PROJECT_VERSION}")

add_worker(sim wavefuzz_sim hip_headers)
add_worker(hip ${WAVEFUZZ_HIP_RUNTIME} hip_headers)
if(CUDAToolkit_FOUND)
  add_worker(cuda CUDA::cudart)
  target_include_directories(wavefuzz-worker-cuda SYSTEM BEFORE PRIVATE toolchain/headers/hip_on_cuda ${shared}/names)
endif()

if(BUILD_TESTING)
  add_subdirectory(bench)
endif()

file(MAKE_DIRECTORY ${shared})
foreach(folder kernels fuzz/include fuzz/reproducer fuzz/toolchain/headers)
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
