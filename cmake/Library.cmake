# keelson::keelson, which shows its users the public headers and no others, and the rules to install it.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

configure_file(cmake/version.hpp.in include/keelson/version.hpp @ONLY)

add_library(keelson INTERFACE)
add_library(keelson::keelson ALIAS keelson)
target_compile_features(keelson INTERFACE cxx_std_20)
target_include_directories(keelson INTERFACE $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                             $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>
                                             $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_link_libraries(keelson INTERFACE tl::expected $<LINK_ONLY:keelson_client>)

if(NOT KEELSON_INSTALL)
  return()
endif()

# Sets `result` to the layer, and every layer that it uses.
function(keelson_layers_under layer result)
  set(layers ${layer})
  get_target_property(used ${layer} LINK_LIBRARIES)
  list(FILTER used INCLUDE REGEX "^keelson_")
  foreach(lower IN LISTS used)
    keelson_layers_under(${lower} lower_layers)
    list(APPEND layers ${lower_layers})
  endforeach()
  list(REMOVE_DUPLICATES layers)
  set(${result} ${layers} PARENT_SCOPE)
endfunction()

keelson_layers_under(keelson_client library_layers)
install(TARGETS keelson ${library_layers} EXPORT keelson COMPONENT library)
install(DIRECTORY include/keelson ${PROJECT_BINARY_DIR}/include/keelson TYPE INCLUDE COMPONENT library)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/keelson)
write_basic_package_version_file(keelson-config-version.cmake COMPATIBILITY SameMajorVersion)
install(EXPORT keelson NAMESPACE keelson:: FILE keelson-targets.cmake DESTINATION ${package_folder}
        COMPONENT library)
install(FILES cmake/keelson-config.cmake cmake/Dependencies.cmake
              ${PROJECT_BINARY_DIR}/keelson-config-version.cmake
        DESTINATION ${package_folder} COMPONENT library)
