add_host(wavefuzz-libfuzzer sim wavefuzz_sim)
target_sources(wavefuzz-libfuzzer PRIVATE main.cpp)
# Unlike a RUNPATH, an RPATH also serves the libraries that libraries need.
set_target_properties(wavefuzz-libfuzzer PROPERTIES INSTALL_RPATH "$ORIGIN/wavefuzz/lib;${CMAKE_INSTALL_RPATH}")
target_link_options(wavefuzz-libfuzzer PRIVATE LINKER:--disable-new-dtags LINKER:--export-dynamic-symbol=LLVMFuzzerTestOneInput)
add_dependencies(wavefuzz wavefuzz-libfuzzer)
