# libsymdex and libsymdex_convert, shared and static, from the objects that the executable uses.

foreach(name zstd xxhash lzma md)
  find_library(SYMDEX_LIBRARY_${name} ${name} REQUIRED)
endforeach()

# A layer is linked as an archive, so that the linker takes only the members that a library uses.
# For libsymdex, that leaves out the writers and the allocation functions of memory.h.
foreach(layer format convert)
  add_library(symdex_${layer}_archive STATIC EXCLUDE_FROM_ALL $<TARGET_OBJECTS:symdex_${layer}>)
endforeach()

# A project that embeds this one sees the public headers and none of their neighbours.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/include)

# symdex_library(NAME ...): the targets NAME_shared and NAME_static, which are libNAME.so and
# libNAME.a. They have the OBJECTS, and the members of the ARCHIVES that those use.
function(symdex_library name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "EXPORT_NAME;HEADER;OBJECTS" "ARCHIVES;LIBRARIES")
  set(version_script ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/lib${name}.map)

  add_library(${name}_shared SHARED ${arg_OBJECTS})
  target_link_libraries(${name}_shared PRIVATE ${arg_ARCHIVES})
  foreach(library IN LISTS arg_LIBRARIES)
    target_link_libraries(${name}_shared PRIVATE ${SYMDEX_LIBRARY_${library}})
  endforeach()
  # Binding now keeps the dynamic linker out of a lookup that runs in a signal handler.
  target_link_options(${name}_shared PRIVATE LINKER:--gc-sections,--as-needed,-z,now
                      LINKER:--version-script=${version_script})
  set_target_properties(${name}_shared PROPERTIES
    VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR} EXPORT_NAME ${arg_EXPORT_NAME}
    LINK_DEPENDS ${version_script})

  # Hidden symbols are still global between the members of an archive, where they would clash with
  # the other library's or a program's own `object_file_open`. So the archive has one member, in
  # which they are local. The compiler's own names (thunks, sanitizers' flags) must still merge with
  # the program's, but for AddressSanitizer's indicator of each global, which follows that global.
  set(member ${PROJECT_BINARY_DIR}/lib${name}.o)
  list(TRANSFORM arg_ARCHIVES REPLACE ".+" "$<TARGET_FILE:\\0>" OUTPUT_VARIABLE archive_files)
  add_custom_command(OUTPUT ${member}
    COMMAND ${CMAKE_LINKER} -r -o ${member} ${arg_OBJECTS} ${archive_files}
    COMMAND ${CMAKE_OBJCOPY} --wildcard --keep-global-symbol=symdex_* --keep-global-symbol=_*
            --localize-symbol=__odr_asan_* ${member}
    DEPENDS ${arg_ARCHIVES} ${name}_shared ${arg_OBJECTS}
    COMMAND_EXPAND_LISTS VERBATIM)
  add_library(${name}_static STATIC ${member})
  target_link_libraries(${name}_static INTERFACE ${arg_LIBRARIES})
  set_target_properties(${name}_static PROPERTIES
    LINKER_LANGUAGE C EXPORT_NAME ${arg_EXPORT_NAME}_static)

  file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${arg_HEADER} ${PROJECT_BINARY_DIR}/include/${name}.h
       SYMBOLIC)
  foreach(target ${name}_shared ${name}_static)
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${name})
    target_include_directories(${target} INTERFACE $<BUILD_INTERFACE:${PROJECT_BINARY_DIR}/include>)
  endforeach()
endfunction()

symdex_library(symdex EXPORT_NAME symdex HEADER query/symdex.h
  OBJECTS $<TARGET_OBJECTS:symdex_query>
  ARCHIVES symdex_format_archive LIBRARIES zstd xxhash)
symdex_library(symdex_convert EXPORT_NAME convert HEADER convert/symdex_convert.h
  OBJECTS "$<FILTER:$<TARGET_OBJECTS:symdex_convert>,INCLUDE,/convert/library[.]c[.]o$>"
  ARCHIVES symdex_convert_archive symdex_format_archive LIBRARIES zstd xxhash isal lzma md)

# symdex_convert.h includes symdex.h, so a program may call either library.
target_link_libraries(symdex_convert_shared INTERFACE symdex_shared)
target_link_libraries(symdex_convert_static INTERFACE symdex_static)
