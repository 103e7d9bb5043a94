file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_leveled_library(wavefuzz_reference SOURCES ${sources} OPTIONS -ffp-contract=off -DEIGEN_DONT_PARALLELIZE LIBRARIES wavefuzz_case Eigen3::Eigen OpenMP::OpenMP_CXX fmt::fmt)
