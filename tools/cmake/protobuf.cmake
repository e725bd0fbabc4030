# symdex_protobuf: the codec of pprof's format, which protoc-c generates at build time.

find_program(SYMDEX_PROTOC protoc-c REQUIRED)
find_library(SYMDEX_ARCHIVE_protobuf libprotobuf-c.a REQUIRED)

block()
  set(source_directory ${PROJECT_SOURCE_DIR}/tools/commands/pprof)
  set(output_directory ${PROJECT_BINARY_DIR}/generated)
  file(MAKE_DIRECTORY ${output_directory})
  add_custom_command(OUTPUT ${output_directory}/pprof.pb-c.c ${output_directory}/pprof.pb-c.h
    COMMAND ${SYMDEX_PROTOC} --proto_path=${source_directory} --c_out=${output_directory} pprof.proto
    DEPENDS ${source_directory}/pprof.proto VERBATIM)
  add_library(symdex_protobuf STATIC ${output_directory}/pprof.pb-c.c)
  # SYSTEM, so that the project's warnings and clang-tidy skip the generated header.
  target_include_directories(symdex_protobuf SYSTEM PUBLIC ${output_directory})
  target_link_libraries(symdex_protobuf PUBLIC ${SYMDEX_ARCHIVE_protobuf})
endblock()

target_link_libraries(symdex_tools PRIVATE symdex_protobuf)
target_link_libraries(symdex_internal PUBLIC symdex_protobuf)
