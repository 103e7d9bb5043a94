# build/ is laid out as an installation already. Everything goes under lib/wavefuzz/, since the libraries are private,
# and bin/ gets a link to the command.
set(home lib/wavefuzz)
install(DIRECTORY ${PROJECT_BINARY_DIR}/bin ${PROJECT_BINARY_DIR}/lib DESTINATION ${home} USE_SOURCE_PERMISSIONS
  REGEX "-(tests|bench|fuzzer)$|dense_product" EXCLUDE)
# Most of these are links to the sources.
file(GLOB shared_folders RELATIVE ${PROJECT_BINARY_DIR} ${PROJECT_BINARY_DIR}/share/wavefuzz/*)
foreach(folder IN LISTS shared_folders)
  file(REAL_PATH ${PROJECT_BINARY_DIR}/${folder} real)
  install(DIRECTORY ${real}/ DESTINATION ${home}/${folder} USE_SOURCE_PERMISSIONS
    PATTERN tests EXCLUDE PATTERN .clang-tidy EXCLUDE PATTERN __pycache__ EXCLUDE)
endforeach()
file(CREATE_LINK ../${home}/bin/wavefuzz ${PROJECT_BINARY_DIR}/wavefuzz-link SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/wavefuzz-link DESTINATION bin RENAME wavefuzz)
install(FILES .cmake/wavefuzz-config.cmake DESTINATION lib/cmake/wavefuzz)
install(FILES README.md CHANGELOG.md LICENSE DESTINATION share/doc/wavefuzz)
install(DIRECTORY docs DESTINATION share/doc/wavefuzz)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Differential correctness fuzzer for GPU kernels")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION "Runs HIP kernels on odd shapes beside a reference, with or without a GPU.")
set(CPACK_DEBIAN_PACKAGE_MAINTAINER "The wavefuzz authors")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_DEPENDS "clang-22, clang-tools-22, lld-22, llvm-22, libclang-rt-22-dev, libomp-22-dev, libamdhip64-dev, \
rocm-device-libs, libeigen3-dev, libfmt9, libpugixml1v5, libtomlplusplus3, libxxhash0")
include(CPack)

if(BUILD_TESTING)
  add_test(NAME Package.FromTheDeb COMMAND ${PROJECT_SOURCE_DIR}/fuzz/cli/tests/package_test deb ${PROJECT_BINARY_DIR})
  add_test(NAME Package.FromGitWithCondaForge COMMAND ${PROJECT_SOURCE_DIR}/fuzz/cli/tests/package_test git)
  set_tests_properties(Package.FromTheDeb Package.FromGitWithCondaForge PROPERTIES LABELS package)
  set_tests_properties(Package.FromGitWithCondaForge PROPERTIES SKIP_RETURN_CODE 77 PROCESSORS 2)
endif()
