file(GLOB exec_sources CONFIGURE_DEPENDS exec/*.cpp)
add_leveled_library(wavefuzz_exec SOURCES ${exec_sources} OPTIONS -ffp-contract=off LIBRARIES fmt::fmt)

# The files with stencils are also compiled to bitcode, and each level's library carries those objects as data. Scalar
# code is to stay scalar there, so that constants can fold into it.
set(stencil_files conversion cross_lane float integer quick)
foreach(name IN LISTS stencil_files)
  set_source_files_properties(exec/${name}.cpp PROPERTIES COMPILE_OPTIONS "-flto;-ffat-lto-objects;-fno-slp-vectorize")
endforeach()
list(JOIN stencil_files "," stencil_files)
foreach(target IN LISTS wavefuzz_exec_levels)
  set(carried ${CMAKE_CURRENT_BINARY_DIR}/${target}_stencils.o)
  add_custom_command(TARGET ${target} PRE_LINK VERBATIM COMMAND ${CMAKE_CXX_COMPILER} -DNAMES=${stencil_files}
    -I$<PATH:GET_PARENT_PATH,$<FILTER:$<TARGET_OBJECTS:${target}>,INCLUDE,/quick.cpp.o$>>
    -c ${CMAKE_CURRENT_SOURCE_DIR}/exec/stencil_objects.S -o ${carried})
  target_link_options(${target} PRIVATE ${carried})
endforeach()

# Every function of the HIP API gets a weak definition that stops the run by name.
file(READ ${WAVEFUZZ_HIP_INCLUDE}/hip/hip_runtime_api.h api)
string(REGEX MATCHALL "hipError_t[ \n]+hip[A-Za-z0-9_]+ *\\(" calls "${api}")
list(TRANSFORM calls REPLACE "hipError_t[ \n]+(hip[A-Za-z0-9_]+) *\\(" "WAVEFUZZ_UNSUPPORTED(\\1)")
list(REMOVE_DUPLICATES calls)
list(JOIN calls "\n" calls)
file(CONFIGURE OUTPUT other_calls.cpp CONTENT "#include \"fuzz/sim/hip/unsupported.h\"\n${calls}\n")

file(GLOB sim_sources CONFIGURE_DEPENDS compile/*.cpp decode/*.cpp hip/*.cpp)
add_library(wavefuzz_sim SHARED ${sim_sources} ${CMAKE_CURRENT_BINARY_DIR}/other_calls.cpp)
target_link_libraries(wavefuzz_sim PRIVATE wavefuzz_exec hip_headers llvm fmt::fmt)
target_link_options(wavefuzz_sim PRIVATE -Wl,-Bsymbolic-functions -Wl,--no-undefined)
