# A user's project. tests/install/run copies it out of the tree, with samples/binarise.c.
cmake_minimum_required(VERSION 3.13)
project(binarise C)

find_package(imgpipe ${VERSION}.1 QUIET)
if(imgpipe_FOUND)
  message(FATAL_ERROR "imgpipe ${VERSION} passed for a later release")
endif()
find_package(imgpipe ${VERSION} EXACT REQUIRED)
find_package(imgpipe 0.1 REQUIRED)

add_executable(binarise binarise.c)
target_link_libraries(binarise PRIVATE imgpipe::imgpipe)
