file(GLOB exec_sources CONFIGURE_DEPENDS exec/*.cpp)
add_leveled_library(wavefuzz_exec SOURCES ${exec_sources} OPTIONS -ffp-contract=off LIBRARIES fmt::fmt)

# Every function of the HIP API gets a weak definition that stops the run by name.
file(READ ${WAVEFUZZ_HIP_INCLUDE}/hip/hip_runtime_api.h api)
string(REGEX MATCHALL "hipError_t[ \n]+hip[A-Za-z0-9_]+ *\\(" calls "${api}")
list(TRANSFORM calls REPLACE "hipError_t[ \n]+(hip[A-Za-z0-9_]+) *\\(" "WAVEFUZZ_UNSUPPORTED(\\1)")
list(REMOVE_DUPLICATES calls)
list(JOIN calls "\n" calls)
file(CONFIGURE OUTPUT other_calls.cpp CONTENT "#include \"fuzz/sim/hip/unsupported.h\"\n${calls}\n")

file(GLOB sim_sources CONFIGURE_DEPENDS decode/*.cpp hip/*.cpp)
add_library(wavefuzz_sim SHARED ${sim_sources} ${CMAKE_CURRENT_BINARY_DIR}/other_calls.cpp)
target_link_libraries(wavefuzz_sim PRIVATE wavefuzz_exec hip_headers llvm fmt::fmt)
target_link_options(wavefuzz_sim PRIVATE -Wl,-Bsymbolic-functions -Wl,--no-undefined)
