cmake_minimum_required(VERSION 3.25)
project(controller LANGUAGES CXX)

if(NOT TARGET keelson::keelson)
  find_package(keelson 0.1 REQUIRED)
endif()

add_executable(controller main.cpp)
target_link_libraries(controller PRIVATE keelson::keelson)
