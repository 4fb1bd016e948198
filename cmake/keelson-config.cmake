# find_package(keelson) gives the target keelson::keelson.
include(${CMAKE_CURRENT_LIST_DIR}/Dependencies.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/keelson-targets.cmake)
