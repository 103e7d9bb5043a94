# For FetchContent and add_subdirectory. wavefuzz needs its own compiler and flags, so it is built as a project apart.
include(ExternalProject)
find_program(WAVEFUZZ_CLANG clang++-22)
string(COMPARE EQUAL ${WAVEFUZZ_CLANG} WAVEFUZZ_CLANG-NOTFOUND lacks_clang)
option(WAVEFUZZ_CONDA_FORGE "Take LLVM 22 and the libraries from conda-forge" ${lacks_clang})
set(WAVEFUZZ_CMAKE_ARGS "" CACHE STRING "More arguments for the CMake that configures wavefuzz")

set(cmake ${CMAKE_COMMAND})
set(tools -DCMAKE_CXX_COMPILER=${WAVEFUZZ_CLANG} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM})
set(generator ${CMAKE_GENERATOR})
if(WAVEFUZZ_CONDA_FORGE)
  execute_process(COMMAND ${CMAKE_CURRENT_LIST_DIR}/conda-forge OUTPUT_VARIABLE prefix OUTPUT_STRIP_TRAILING_WHITESPACE
    COMMAND_ERROR_IS_FATAL ANY)
  set(cmake ${prefix}/bin/cmake)
  set(tools -DCMAKE_CXX_COMPILER=${prefix}/bin/clang++ -DCMAKE_MAKE_PROGRAM=${prefix}/bin/ninja)
  set(generator Ninja)
endif()

# With a generator for several configurations, the programs would not be in bin/.
string(REPLACE " Multi-Config" "" generator ${generator})
cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
set(built ${CMAKE_CURRENT_BINARY_DIR}/build)
ExternalProject_Add(wavefuzz_build SOURCE_DIR ${CMAKE_CURRENT_SOURCE_DIR} BINARY_DIR ${built}
  CONFIGURE_COMMAND ${cmake} <SOURCE_DIR> -G ${generator} ${tools} -DBUILD_TESTING=OFF ${WAVEFUZZ_CMAKE_ARGS}
  BUILD_COMMAND ${cmake} --build . --target wavefuzz --parallel ${cores}
  BUILD_ALWAYS ON BUILD_BYPRODUCTS ${built}/bin/wavefuzz INSTALL_COMMAND "" USES_TERMINAL_BUILD ON)

add_executable(wavefuzz::wavefuzz IMPORTED GLOBAL)
set_target_properties(wavefuzz::wavefuzz PROPERTIES IMPORTED_LOCATION ${built}/bin/wavefuzz)
add_dependencies(wavefuzz::wavefuzz wavefuzz_build)
include(${CMAKE_CURRENT_LIST_DIR}/wavefuzz-config.cmake)
