find_package(benchmark REQUIRED)
add_host(wavefuzz-bench sim wavefuzz_sim benchmark::benchmark)
target_sources(wavefuzz-bench PRIVATE bench.cpp)
target_compile_definitions(wavefuzz-bench PRIVATE WAVEFUZZ_BENCH_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}")

# The baseline gets the same instructions and threads as the reference that it is compared with.
add_leveled_library(wavefuzz_dense_product SOURCES dense_product.cpp LIBRARIES wavefuzz_reference Eigen3::Eigen OpenMP::OpenMP_CXX)
target_link_libraries(wavefuzz-bench PRIVATE wavefuzz_dense_product)
