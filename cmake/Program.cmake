# The program, the files that it writes about itself, and the rules to install them.
add_executable(keelson_program src/main.cpp)
keelson_compile_options(keelson_program)
target_link_libraries(keelson_program PRIVATE keelson_cli)
set_target_properties(keelson_program PROPERTIES OUTPUT_NAME keelson)

if(NOT KEELSON_INSTALL)
  return()
endif()

install(TARGETS keelson_program COMPONENT program)
install(FILES README.md TYPE DOC COMPONENT program)
install(DIRECTORY deploy docs examples schemas TYPE DOC COMPONENT program)

# kubectl looks for these to run `kubectl keelson`, and to complete it.
foreach(link IN ITEMS kubectl-keelson kubectl_complete-keelson)
  file(CREATE_LINK keelson ${PROJECT_BINARY_DIR}/${link} SYMBOLIC)
  install(FILES ${PROJECT_BINARY_DIR}/${link} TYPE BIN COMPONENT program)
endforeach()

# Installs as folder/name what keelson prints when given the other arguments.
function(keelson_install_output folder name)
  set(output ${PROJECT_BINARY_DIR}/share/${name})
  add_custom_command(TARGET keelson_program POST_BUILD COMMAND keelson_program ${ARGN} > ${output}
                     BYPRODUCTS ${output} VERBATIM)
  install(FILES ${output} DESTINATION ${folder} COMPONENT program)
endfunction()

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share)
keelson_install_output(${CMAKE_INSTALL_MANDIR}/man1 keelson.1 manual)
keelson_install_output(${CMAKE_INSTALL_DATADIR}/bash-completion/completions keelson completion bash)
keelson_install_output(${CMAKE_INSTALL_DATADIR}/zsh/site-functions _keelson completion zsh)
keelson_install_output(${CMAKE_INSTALL_DATADIR}/fish/vendor_completions.d keelson.fish completion fish)
