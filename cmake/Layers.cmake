function(keelson_compile_options target)
  target_compile_features(${target} PUBLIC cxx_std_20)
  set_target_properties(${target} PROPERTIES CXX_EXTENSIONS OFF)
  # Designated initialisers leave fields out on purpose. GCC 12 sees false overlaps in string appends.
  target_compile_options(${target} PRIVATE -Wall -Wextra -Wpedantic -Wshadow -Wno-missing-field-initializers
                                           $<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
  if(KEELSON_WARNINGS_AS_ERRORS)
    target_compile_options(${target} PRIVATE -Werror)
  endif()
endfunction()

# Makes the library keelson_<name> from src/<name>/. The other arguments are what it links to.
function(keelson_layer name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/src/${name}/*.cpp)
  if(NOT sources)
    file(CONFIGURE OUTPUT empty.cpp CONTENT "")
    set(sources ${PROJECT_BINARY_DIR}/empty.cpp)
  endif()
  add_library(keelson_${name} STATIC ${sources})
  keelson_compile_options(keelson_${name})
  target_include_directories(keelson_${name} PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                                    $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
  target_compile_definitions(keelson_${name} PRIVATE KEELSON_VERSION="${PROJECT_VERSION}")
  target_link_libraries(keelson_${name} ${ARGN})
  set_property(GLOBAL APPEND PROPERTY keelson_layers ${name})
endfunction()

# For each text file NAME of a layer, makes NAME.inc: a string literal that the layer can include.
function(keelson_embed layer)
  set(folder ${PROJECT_BINARY_DIR}/embedded/${layer})
  foreach(name IN LISTS ARGN)
    set(source ${PROJECT_SOURCE_DIR}/src/${layer}/${name})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${source})
    file(READ ${source} text)
    file(CONFIGURE OUTPUT ${folder}/${name}.inc CONTENT [[R"embedded(@text@)embedded"]] @ONLY)
  endforeach()
  target_include_directories(keelson_${layer} PRIVATE ${folder})
endfunction()
