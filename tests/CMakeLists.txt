# Files are found by their directory, so a new test needs no line here. See CONTRIBUTING.md.
find_library(SYMDEX_LIBRARY_criterion criterion REQUIRED)
include_directories(${PROJECT_BINARY_DIR}/include) # for symdex_convert.h

if(SYMDEX_SANITIZE)
  target_sources(symdex_internal INTERFACE ${CMAKE_CURRENT_SOURCE_DIR}/sanitizer_log.c)
endif()

file(GLOB sources CONFIGURE_DEPENDS support/*.c)
add_library(symdex_test_support STATIC ${sources})
target_compile_definitions(symdex_test_support PUBLIC TESTDATA="${PROJECT_SOURCE_DIR}/testdata")
target_link_libraries(symdex_test_support PUBLIC symdex_internal ${SYMDEX_LIBRARY_criterion})

# symdex_test_program(DIRECTORY NAME LIBRARY): DIRECTORY/NAME.c as the program tests/DIRECTORY/NAME.
function(symdex_test_program directory name library)
  add_executable(${directory}_${name} ${directory}/${name}.c)
  target_link_libraries(${directory}_${name} PRIVATE ${library})
  set_target_properties(${directory}_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY ${directory})
endfunction()

file(GLOB files CONFIGURE_DEPENDS programs/*.c)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  symdex_test_program(programs ${name} symdex_internal)
endforeach()

# Programs in which any one allocation can be made to fail.
add_executable(faults_symdex $<TARGET_OBJECTS:symdex_cli>)
add_executable(faults_locate programs/locate.c)
foreach(name symdex locate)
  target_sources(faults_${name} PRIVATE faults/allocation.c)
  target_link_libraries(faults_${name} PRIVATE symdex_internal)
  target_link_options(faults_${name} PRIVATE
    LINKER:--wrap=malloc,--wrap=calloc,--wrap=realloc,--wrap=strdup)
  set_target_properties(faults_${name} PROPERTIES
    OUTPUT_NAME ${name} RUNTIME_OUTPUT_DIRECTORY faults)
endforeach()

add_executable(faults_convert faults/convert.c faults/resources.c)
target_link_libraries(faults_convert PRIVATE symdex_internal)
foreach(name malloc calloc realloc strdup free mmap64 mremap munmap pthread_create open64 openat64
        memfd_create mkostemp64 memory_allocate)
  target_link_options(faults_convert PRIVATE LINKER:--wrap=${name})
endforeach()
set_target_properties(faults_convert PROPERTIES OUTPUT_NAME convert RUNTIME_OUTPUT_DIRECTORY faults)

# Preloaded into programs with or without a sanitizer's runtime, so it must need none.
add_library(faults_clock MODULE faults/clock.c)
target_compile_definitions(faults_clock PRIVATE _GNU_SOURCE)
target_compile_options(faults_clock PRIVATE -fno-sanitize=all)
target_link_options(faults_clock PRIVATE -fno-sanitize=all)
set_target_properties(faults_clock PROPERTIES
  PREFIX "" OUTPUT_NAME clock LIBRARY_OUTPUT_DIRECTORY faults)

add_library(fuzz_replay OBJECT fuzz/support/replay.c)
add_library(fuzz_bundle OBJECT fuzz/support/bundle.c)
file(GLOB files CONFIGURE_DEPENDS fuzz/*.c)
add_custom_target(fuzzers)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  symdex_test_program(fuzz ${name} symdex_internal)
  add_dependencies(fuzzers fuzz_${name})
  if(SYMDEX_FUZZ)
    target_link_options(fuzz_${name} PRIVATE -fsanitize=fuzzer)
  else()
    target_link_libraries(fuzz_${name} PRIVATE fuzz_replay)
  endif()
endforeach()
if(SYMDEX_FUZZ)
  target_sources(fuzz_index PRIVATE fuzz/support/in_place.c)
endif()
foreach(name elf macho pe wasm go gsym)
  target_link_libraries(fuzz_${name} PRIVATE fuzz_bundle)
  if(SYMDEX_FUZZ)
    target_sources(fuzz_${name} PRIVATE fuzz/support/in_place.c)
  endif()
endforeach()

file(GLOB files CONFIGURE_DEPENDS unit/*.c)
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  symdex_test_program(unit ${name} symdex_test_support)
  add_test(NAME unit/${name} COMMAND unit_${name})
  # Criterion has passed a test by the time that its process reports a leak or a race.
  set_tests_properties(unit/${name} PROPERTIES
    FAIL_REGULAR_EXPRESSION "SUMMARY: [A-Za-z]+Sanitizer" TIMEOUT 600)
endforeach()

file(GLOB files CONFIGURE_DEPENDS e2e/*.sh)
list(FILTER files EXCLUDE REGEX "/lib(_[^/]*)?\\.sh$")
foreach(file IN LISTS files)
  cmake_path(GET file STEM name)
  add_test(NAME e2e/${name} COMMAND bash ${file})
  # The last line of run_tests, so that a script which never gets there fails.
  set_tests_properties(e2e/${name} PROPERTIES ENVIRONMENT SYMDEX_BUILD=${PROJECT_BINARY_DIR}
    PASS_REGULAR_EXPRESSION " passed, [0-9]+ skipped, 0 failed\n$" TIMEOUT 900)
endforeach()

# ctest hides what a passing script prints, so its skips are listed again after the run.
set(skips ${PROJECT_BINARY_DIR}/tests/skipped.txt)
file(WRITE ${PROJECT_BINARY_DIR}/CTestCustom.cmake
  "set(CTEST_CUSTOM_PRE_TEST [[truncate -s 0 \"${skips}\"]])\n"
  "set(CTEST_CUSTOM_POST_TEST [[cat \"${skips}\"]])\n")

# How this build was made, for tests that link a program of their own with the library.
file(WRITE ${PROJECT_BINARY_DIR}/tests/build.env
  "BUILD_CC='${CMAKE_C_COMPILER}'\nBUILD_CFLAGS='${CMAKE_C_FLAGS}'\nSANITIZED='${SYMDEX_SANITIZE}'\n")
