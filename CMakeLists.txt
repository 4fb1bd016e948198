cmake_minimum_required(VERSION 3.25)
project(keelson VERSION 0.1.0 LANGUAGES CXX)

include(CMakeDependentOption)
option(KEELSON_BUILD_PROGRAM "Build the program, and not only the library" ${PROJECT_IS_TOP_LEVEL})
cmake_dependent_option(KEELSON_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL} KEELSON_BUILD_PROGRAM OFF)
option(KEELSON_INSTALL "Install the program and the library" ${PROJECT_IS_TOP_LEVEL})
option(KEELSON_WARNINGS_AS_ERRORS "Fail the build on a compiler warning" OFF)

include(cmake/Dependencies.cmake)
find_path(DTL_INCLUDE_DIR dtl/dtl.hpp REQUIRED)
include(cmake/Layers.cmake)

# A layer may use only what it names here, and what those name in turn.
keelson_layer(base PUBLIC Boost::json fmt::fmt tl::expected
              PRIVATE Boost::context OpenSSL::Crypto PkgConfig::utf8proc)

keelson_layer(manifest PUBLIC keelson_base PRIVATE PkgConfig::yaml)

keelson_layer(schema PUBLIC keelson_manifest PRIVATE PkgConfig::re2)

keelson_layer(graph PUBLIC keelson_schema)

keelson_layer(check PUBLIC keelson_graph)

keelson_layer(health PUBLIC keelson_manifest)

keelson_layer(cluster PUBLIC keelson_manifest)

keelson_layer(ownership PUBLIC keelson_schema)

keelson_layer(safety PUBLIC keelson_graph keelson_ownership)

keelson_layer(engine PUBLIC keelson_cluster keelson_health keelson_safety)

keelson_layer(app PUBLIC keelson_engine PRIVATE PkgConfig::zstd ZLIB::ZLIB)

keelson_layer(ops PUBLIC keelson_app keelson_check)

keelson_layer(os PUBLIC keelson_base PRIVATE CURL::libcurl Threads::Threads)

keelson_layer(kube PUBLIC keelson_cluster keelson_os)

keelson_layer(sources PUBLIC keelson_cluster keelson_os
              PRIVATE keelson_health keelson_ownership keelson_schema PkgConfig::archive)

keelson_layer(report PUBLIC keelson_base PRIVATE Threads::Threads)
keelson_embed(report plan_page.html plan_page.js)
target_include_directories(keelson_report SYSTEM PRIVATE ${DTL_INCLUDE_DIR})

keelson_layer(client PUBLIC keelson_ops keelson_kube keelson_sources PRIVATE keelson_report)

include(cmake/Library.cmake)

if(NOT KEELSON_BUILD_PROGRAM)
  return()
endif()

# The static program also needs each of these in packaging/static/archives, or built by make-sysroot there.
find_package(CLI11 REQUIRED)
find_package(pugixml REQUIRED)
find_library(JQ_LIBRARY jq REQUIRED)
find_package(absl REQUIRED)
pkg_check_modules(httplib REQUIRED IMPORTED_TARGET cpp-httplib)
pkg_check_modules(prometheus REQUIRED IMPORTED_TARGET prometheus-cpp-core)

keelson_layer(sandbox PUBLIC keelson_kube PRIVATE keelson_health OpenSSL::SSL)

keelson_layer(rehearsal PUBLIC keelson_client keelson_report keelson_sandbox PRIVATE pugixml::pugixml)

keelson_layer(operator PUBLIC keelson_client keelson_report
              PRIVATE PkgConfig::httplib PkgConfig::prometheus absl::time ${JQ_LIBRARY})

keelson_layer(cli PUBLIC keelson_operator keelson_rehearsal PRIVATE CLI11::CLI11)

include(cmake/Program.cmake)

if(KEELSON_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
