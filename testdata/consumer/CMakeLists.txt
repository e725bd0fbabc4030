# A project that uses symdex: an installed one, or with -DSYMDEX_GIT=URL one that it fetches.
cmake_minimum_required(VERSION 4.4)
project(consumer C CXX)

if(SYMDEX_GIT)
  include(FetchContent)
  FetchContent_Declare(symdex GIT_REPOSITORY ${SYMDEX_GIT} GIT_TAG HEAD)
  FetchContent_MakeAvailable(symdex)
else()
  find_package(symdex 0.1 REQUIRED)
endif()

add_executable(app app.c)
symdex_add_index(app STRIP ${APP_INDEX})

add_executable(where_c where.c)
target_link_libraries(where_c PRIVATE symdex::symdex)

add_executable(where_cxx where.cc)
target_link_libraries(where_cxx PRIVATE symdex::symdex_static)

add_executable(convert_shared convert.c)
target_link_libraries(convert_shared PRIVATE symdex::convert)

add_executable(convert_static convert.c)
target_link_libraries(convert_static PRIVATE symdex::convert_static)
