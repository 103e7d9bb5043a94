# The native module of the Python package, once for each family of devices, in lib/python/FAMILY/. It is built for the
# Python that pip builds for, or else for that of build/venv, which set_up makes. From 3.12 on, it fits later ones too.
if(NOT SKBUILD)
  file(GLOB nanobind_config CONFIGURE_DEPENDS ${PROJECT_BINARY_DIR}/venv/lib/*/site-packages/nanobind/cmake/nanobind-config.cmake)
  if(NOT nanobind_config)
    message(STATUS "Python targets are left out; fuzz/python/set_up adds them")
    return()
  endif()
  cmake_path(GET nanobind_config PARENT_PATH nanobind_DIR)
  set(Python_EXECUTABLE ${PROJECT_BINARY_DIR}/venv/bin/python3)
endif()
find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
find_package(nanobind CONFIG REQUIRED)

function(add_module family)
  set(name wavefuzz_python_${family})
  nanobind_add_module(${name} STABLE_ABI NB_SUPPRESS_WARNINGS NOMINSIZE native/module.cpp native/worker.cpp native/reals.cpp)
  link_host(${name} ${family})
  target_link_libraries(${name} PRIVATE Eigen3::Eigen ${ARGN})
  # Nothing of ours is to meet the symbols of torch's or Triton's libraries.
  target_link_options(${name} PRIVATE -Wl,-Bsymbolic -Wl,--exclude-libs,ALL)
  set_target_properties(${name} PROPERTIES OUTPUT_NAME _native INSTALL_RPATH "$ORIGIN/../.."
    LIBRARY_OUTPUT_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/python/${family})
  add_dependencies(wavefuzz ${name})
endfunction()

add_module(sim wavefuzz_sim)
target_sources(wavefuzz_python_sim PRIVATE native/executor.cpp)
add_module(hip)
if(CUDAToolkit_FOUND)
  add_module(cuda CUDA::cudart)
endif()

if(BUILD_TESTING)
  add_test(NAME Python.Packages COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/set_up ${PROJECT_BINARY_DIR} test)
  set_tests_properties(Python.Packages PROPERTIES FIXTURES_SETUP python_packages LABELS python)
  file(GLOB test_files CONFIGURE_DEPENDS tests/test_*.py)
  foreach(file IN LISTS test_files)
    cmake_path(GET file STEM name)
    add_test(NAME Python.${name} COMMAND ${Python_EXECUTABLE} -m pytest -rs -p no:cacheprovider ${file})
    set_tests_properties(Python.${name} PROPERTIES FIXTURES_REQUIRED python_packages LABELS python
      ENVIRONMENT "WAVEFUZZ_BUILD=${PROJECT_BINARY_DIR};PYTHONPATH=${CMAKE_CURRENT_SOURCE_DIR}")
  endforeach()
endif()
