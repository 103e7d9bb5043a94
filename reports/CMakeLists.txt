file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(wavefuzz_reports STATIC ${sources})
target_link_libraries(wavefuzz_reports PUBLIC fmt::fmt PRIVATE nlohmann_json::nlohmann_json pugixml::pugixml)
