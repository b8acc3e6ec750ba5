# A project of a user of Grism. It finds an installed Grism, or fetches one from GRISM_URL.
cmake_minimum_required(VERSION 3.22)
project(consumer LANGUAGES CXX)

if(GRISM_URL)
  include(FetchContent)
  FetchContent_Declare(grism GIT_REPOSITORY ${GRISM_URL} GIT_TAG ${GRISM_TAG})
  FetchContent_MakeAvailable(grism)
else()
  find_package(grism 0.1 REQUIRED)
endif()

add_executable(consumer main.cpp)
target_link_libraries(consumer PRIVATE grism::grism)
