cmake_minimum_required(VERSION 4.4)
project(symdex VERSION 0.2.0 LANGUAGES C
        DESCRIPTION "Compact indexes of DWARF for fast address lookups")

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
option(SYMDEX_TESTS "Build the tests (needs Criterion)" OFF)

if(NOT (CMAKE_C_COMPILER_ID STREQUAL "GNU" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 16) AND
   NOT (CMAKE_C_COMPILER_ID STREQUAL "Clang" AND CMAKE_C_COMPILER_VERSION VERSION_GREATER_EQUAL 22))
  message(FATAL_ERROR "symdex needs GCC 16 or Clang 22, but ${CMAKE_C_COMPILER} is "
          "${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}; set CC, and use a new build directory")
endif()

set(CMAKE_C_STANDARD 23)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_VISIBILITY_PRESET hidden)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ${PROJECT_IS_TOP_LEVEL})

add_compile_definitions(_GNU_SOURCE _FILE_OFFSET_BITS=64 SYMDEX_VERSION="${PROJECT_VERSION}")
add_compile_options(-Wall -Wextra -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla -Wwrite-strings
                    "$<$<COMPILE_LANGUAGE:C>:-Wstrict-prototypes;-Wmissing-prototypes>")
add_link_options(LINKER:--build-id)
include_directories(${PROJECT_SOURCE_DIR})

# The executable starts once for each address under some clients, and each shared library that it
# loads costs more than the lookup. So it takes the archives. Debian has none of ISA-L.
find_package(Threads REQUIRED)
foreach(name zstd xxhash lzma iberty md)
  find_library(SYMDEX_ARCHIVE_${name} lib${name}.a REQUIRED)
endforeach()
find_library(SYMDEX_LIBRARY_isal isal REQUIRED)
include(tools/cmake/llvm-demangler.cmake)

# symdex_layer(TARGET DIRECTORY...): the C files under the directories, as an object library.
function(symdex_layer target)
  list(TRANSFORM ARGN APPEND /*.c OUTPUT_VARIABLE patterns)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${patterns})
  add_library(${target} OBJECT ${sources})
endfunction()

symdex_layer(symdex_format format)
symdex_layer(symdex_query query)
symdex_layer(symdex_convert convert)
# libzip is loaded only to read a ZIP archive: it links OpenSSL, which takes milliseconds to load.
find_library(SYMDEX_LIBRARY_zip zip REQUIRED)
file(REAL_PATH ${SYMDEX_LIBRARY_zip} libzip_file)
string(REGEX MATCH "libzip\\.so\\.[0-9]+" libzip_soname ${libzip_file})
set_property(SOURCE convert/container/zip.c PROPERTY
             COMPILE_DEFINITIONS SYMDEX_LIBZIP_SONAME="${libzip_soname}")
# symdex_convert.h includes <symdex.h> by its installed name.
set_property(SOURCE convert/library.c PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/include)
symdex_layer(symdex_tools tools/commands tools/print tools/symbolizer tools/support)
add_library(symdex_cli OBJECT tools/main.c)

# Everything but the command line, for the executable and the tests.
add_library(symdex_internal STATIC $<TARGET_OBJECTS:symdex_format> $<TARGET_OBJECTS:symdex_query>
            $<TARGET_OBJECTS:symdex_convert> $<TARGET_OBJECTS:symdex_tools>
            ${SYMDEX_LLVM_DEMANGLER})
target_link_libraries(symdex_internal PUBLIC
  ${SYMDEX_ARCHIVE_zstd} ${SYMDEX_ARCHIVE_xxhash}
  ${SYMDEX_ARCHIVE_lzma} ${SYMDEX_ARCHIVE_iberty} ${SYMDEX_ARCHIVE_md}
  ${SYMDEX_LIBRARY_isal} Threads::Threads)

include(tools/cmake/protobuf.cmake)

add_executable(symdex $<TARGET_OBJECTS:symdex_cli>)
target_link_libraries(symdex PRIVATE symdex_internal)

file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/compat)
set(SYMDEX_LINKS llvm-symbolizer llvm-addr2line addr2line)
foreach(link IN LISTS SYMDEX_LINKS)
  file(CREATE_LINK ../symdex ${PROJECT_BINARY_DIR}/compat/${link} SYMBOLIC)
endforeach()

include(tools/cmake/distribute.cmake)

if(SYMDEX_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(tools/bench)
endif()
