# All that wavefuzz is built with, except ROCm, for systems other than Debian. The versions are near Debian 12's.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - clang-tools 22.*
  - clangxx 22.*
  - compiler-rt 22.*
  - lld 22.*
  - llvm-openmp 22.*
  - llvmdev 22.*
  - libgcc-devel_linux-64 12.*
  - libstdcxx-devel_linux-64 12.*
  - sysroot_linux-64 2.34.*
  - cmake 3.31.*
  - ninja
  - cli11 2.3.*
  - eigen 3.4.*
  - fmt 9.*
  - nlohmann_json 3.*
  - pugixml 1.*
  - tomlplusplus 3.*
  - xxhash 0.8.*
