# The benchmark's helpers, built with the tests. They are built in tools/bench/ of the build directory.
function(symdex_bench_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE symdex_internal)
endfunction()

symdex_bench_program(generate generate/main.c generate/shape.c generate/debug.c generate/output.c)
symdex_bench_program(measure measure.c)
symdex_bench_program(converse converse.c)
symdex_bench_program(inflate inflate.c)
symdex_bench_program(library_symdex reader_symdex.c)

# `run` links this with reader_gsym.cc, so that only the benchmark needs C++ and LLVM's headers.
add_library(library_driver STATIC library.c)
target_link_libraries(library_driver PRIVATE symdex_internal)
target_link_libraries(library_symdex PRIVATE library_driver)

add_custom_target(bench)
add_dependencies(bench symdex generate measure converse inflate library_symdex library_driver)
