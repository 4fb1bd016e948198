find_package(GTest REQUIRED)

function(keelson_test_options target)
  keelson_compile_options(${target})
  # Optimising test bodies costs minutes and proves nothing.
  target_compile_options(${target} PRIVATE -O0)
  target_include_directories(${target} PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
  target_compile_definitions(${target} PRIVATE KEELSON_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
endfunction()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
keelson_test_options(test_support)
target_link_libraries(test_support PUBLIC keelson_cluster GTest::gmock)

# One program per layer, so that a layer which reaches upwards fails to link.
add_custom_target(unit_tests)
get_property(layers GLOBAL PROPERTY keelson_layers)
foreach(layer IN LISTS layers)
  file(GLOB sources CONFIGURE_DEPENDS unit/${layer}/*.cpp)
  if(sources)
    add_executable(${layer}_test ${sources})
    keelson_test_options(${layer}_test)
    target_link_libraries(${layer}_test PRIVATE keelson_${layer} test_support GTest::gmock_main)
    add_dependencies(unit_tests ${layer}_test)
    add_test(NAME ${layer} COMMAND ${layer}_test --gtest_brief=1)
    set_tests_properties(${layer} PROPERTIES LABELS unit TIMEOUT 600)
  endif()
endforeach()
