# Tests sit in a tests/ folder beside their code. Those that include command.h run the wavefuzz command.
find_package(GTest REQUIRED)
find_package(rapidcheck REQUIRED)
include(GoogleTest)

set(test_environment WAVEFUZZ_CACHE=${PROJECT_BINARY_DIR}/cache)

file(GLOB unit_sources CONFIGURE_DEPENDS */tests/*_test.cpp fuzz/*/tests/*_test.cpp)
set(command_sources fuzz/cli/tests/command.cpp)
foreach(source IN LISTS unit_sources)
  file(STRINGS ${source} runs_command REGEX "tests/command.h")
  if(runs_command)
    list(APPEND command_sources ${source})
    list(REMOVE_ITEM unit_sources ${source})
  endif()
endforeach()

add_executable(wavefuzz-unit-tests ${unit_sources})
target_link_libraries(wavefuzz-unit-tests PRIVATE wavefuzz_check wavefuzz_driver Eigen3::Eigen rapidcheck pugixml::pugixml GTest::gmock_main)
gtest_discover_tests(wavefuzz-unit-tests DISCOVERY_MODE PRE_TEST PROPERTIES LABELS quick ENVIRONMENT RC_PARAMS=seed=1)

# The other builds of the hot libraries, where this processor would otherwise never run them.
foreach(hidden AVX512F AVX2)
  set(tunables GLIBC_TUNABLES=glibc.cpu.hwcaps=-${hidden})
  add_test(NAME Without${hidden}.Units COMMAND wavefuzz-unit-tests)
  add_test(NAME Without${hidden}.Executor COMMAND wavefuzz-command-tests --gtest_filter=Executor/*:*HasNoFinding/rmsnorm_gfx942:*HasNoFinding/gemm_gfx942)
  set_tests_properties(Without${hidden}.Units Without${hidden}.Executor PROPERTIES ENVIRONMENT "${tunables};${test_environment};RC_PARAMS=seed=1")
endforeach()

add_executable(wavefuzz-command-tests ${command_sources})
target_link_libraries(wavefuzz-command-tests PRIVATE wavefuzz_toolchain nlohmann_json::nlohmann_json GTest::gmock_main)
target_compile_definitions(wavefuzz-command-tests PRIVATE WAVEFUZZ_COMMAND="$<TARGET_FILE:wavefuzz>" WAVEFUZZ_SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(wavefuzz-command-tests wavefuzz)
gtest_discover_tests(wavefuzz-command-tests DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES LABELS command TIMEOUT 600 ENVIRONMENT ${test_environment})

# Optimizing the tests would take longer than running them does.
foreach(tests wavefuzz-unit-tests wavefuzz-command-tests)
  target_compile_options(${tests} PRIVATE -O0)
endforeach()

# Each entry is a test. Its correct twin is the kernel with the longest name that starts its folder's name.
file(GLOB correct_targets CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/kernels kernels/*.hip)
list(TRANSFORM correct_targets REPLACE "\\.hip$" "")
list(SORT correct_targets)
file(GLOB entries CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} corpus/faulty/*/*.json)
foreach(entry IN LISTS entries)
  foreach(target IN LISTS correct_targets)
    if(entry MATCHES "^corpus/faulty/${target}_")
      set(correct ${target})
    endif()
  endforeach()
  add_test(NAME ${entry} COMMAND ${CMAKE_COMMAND} -DWAVEFUZZ=$<TARGET_FILE:wavefuzz> -DENTRY=${PROJECT_SOURCE_DIR}/${entry} -DCORRECT=${correct}
    -P ${PROJECT_SOURCE_DIR}/.cmake/replay_entry.cmake)
  set_tests_properties(${entry} PROPERTIES LABELS corpus ENVIRONMENT ${test_environment})
endforeach()

# The readers' own sources are built again, with coverage and sanitizers.
add_executable(wavefuzz-parsers-fuzzer fuzz/driver/tests/parsers_fuzzer.cpp fuzz/case/entry.cpp fuzz/case/space.cpp fuzz/driver/config.cpp
  fuzz/sim/decode/assembly_parser.cpp fuzz/toolchain/cache.cpp fuzz/toolchain/declarations.cpp fuzz/toolchain/flags.cpp)
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
target_compile_options(wavefuzz-parsers-fuzzer PRIVATE -O1 ${sanitizers})
target_link_options(wavefuzz-parsers-fuzzer PRIVATE ${sanitizers})
target_link_libraries(wavefuzz-parsers-fuzzer PRIVATE wavefuzz_driver llvm)
set_target_properties(wavefuzz-parsers-fuzzer PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/parser_corpus)
add_test(NAME Parsers.SurviveFuzzing COMMAND wavefuzz-parsers-fuzzer -runs=50000 -seed=1 -verbosity=0 parser_corpus ${PROJECT_SOURCE_DIR}/fuzz/driver/tests/parser_seeds)

# Campaigns, with Slurm and Chromium.
file(GLOB campaign_tests CONFIGURE_DEPENDS fuzz/driver/campaign/tests/test_*.py)
foreach(file IN LISTS campaign_tests)
  cmake_path(GET file STEM name)
  add_test(NAME Campaign.${name} COMMAND ${PROJECT_BINARY_DIR}/venv/bin/python3 -m pytest -q -rs -p no:cacheprovider ${file})
  set_tests_properties(Campaign.${name} PROPERTIES LABELS campaign TIMEOUT 900 FIXTURES_REQUIRED python_packages
    ENVIRONMENT "${test_environment};WAVEFUZZ_COMMAND=$<TARGET_FILE:wavefuzz>")
endforeach()
