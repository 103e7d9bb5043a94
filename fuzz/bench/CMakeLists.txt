find_package(benchmark REQUIRED)
add_host(wavefuzz-bench sim wavefuzz_sim benchmark::benchmark)
target_sources(wavefuzz-bench PRIVATE bench.cpp)
target_compile_definitions(wavefuzz-bench PRIVATE WAVEFUZZ_BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# The baseline gets the same instructions and threads as the reference that it is compared with.
add_leveled_library(wavefuzz_dense_product SOURCES dense_product.cpp LIBRARIES wavefuzz_reference Eigen3::Eigen OpenMP::OpenMP_CXX)
target_link_libraries(wavefuzz-bench PRIVATE wavefuzz_dense_product)

add_library(wavefuzz_plain OBJECT EXCLUDE_FROM_ALL plain.cpp)
add_host(wavefuzz-plain-sim sim wavefuzz_plain wavefuzz_sim)
set_target_properties(wavefuzz-plain-sim PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
if(CUDAToolkit_FOUND)
  add_host(wavefuzz-plain-cuda cuda wavefuzz_plain CUDA::cudart)
  set_target_properties(wavefuzz-plain-cuda PROPERTIES EXCLUDE_FROM_ALL ON EXPORT_COMPILE_COMMANDS OFF)
endif()
