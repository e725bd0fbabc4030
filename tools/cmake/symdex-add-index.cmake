# symdex_add_index(TARGET [EMBED] [STRIP] [STORE DIR] [OPTIONS ARG...])
#
# Writes TARGET's index beside it, as FILE.symdex, each time it is linked. Call it in the directory
# that creates TARGET.
#
#   STRIP    then removes the target's DWARF, and keeps its symbols
#   EMBED    then copies the index into the target's `.symdex` section, which `--install --strip` keeps
#   STORE    also files the index in a store, under its build ID
#   OPTIONS  go to `symdex convert`, such as --detail=lines
#
# The target is compiled with DWARF in every build type, and linked with a build ID. When cross-
# compiling, set SYMDEX_EXECUTABLE to a symdex that runs on the build machine.
function(symdex_add_index target)
  cmake_parse_arguments(PARSE_ARGN arg "EMBED;STRIP" "STORE" "OPTIONS")
  if(arg_UNPARSED_ARGUMENTS OR arg_KEYWORDS_MISSING_VALUES)
    message(FATAL_ERROR "symdex_add_index takes TARGET [EMBED] [STRIP] [STORE DIR] "
                        "[OPTIONS ARG...], but was given: ${ARGV}")
  endif()
  get_target_property(type ${target} TYPE)
  if(NOT type MATCHES "^(EXECUTABLE|SHARED_LIBRARY|MODULE_LIBRARY)$")
    message(FATAL_ERROR "symdex_add_index: ${target} is a ${type}, whose code has no addresses "
                        "yet; index the executable or shared library that links it")
  endif()
  if(NOT CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    message(FATAL_ERROR "symdex_add_index is for ELF targets; for Mach-O, run dsymutil and then "
                        "`symdex convert`")
  endif()

  # These go first, so that a level or a style among the target's own options has the last word.
  target_compile_options(${target} BEFORE PRIVATE $<$<COMPILE_LANGUAGE:C,CXX,ASM>:-g>)
  target_link_options(${target} BEFORE PRIVATE LINKER:--build-id)

  set(symdex symdex::cli)
  if(SYMDEX_EXECUTABLE)
    set(symdex ${SYMDEX_EXECUTABLE})
  endif()
  set(binary $<TARGET_FILE:${target}>)
  set(steps COMMAND ${symdex} convert ${arg_OPTIONS} ${binary} -o ${binary}.symdex)
  if(arg_STORE)
    list(APPEND steps COMMAND ${symdex} convert ${binary}.symdex --store ${arg_STORE})
  endif()
  # Some strip programs delete a section that they do not know, so stripping comes first.
  if(arg_STRIP)
    # perf 6.3 starts no addr2line for a file without a .debug_line section, but accepts an empty one.
    list(APPEND steps COMMAND ${CMAKE_OBJCOPY} --strip-debug ${binary}
                      COMMAND ${CMAKE_OBJCOPY} --add-section .debug_line=/dev/null ${binary})
  endif()
  if(arg_EMBED)
    list(APPEND steps COMMAND ${CMAKE_OBJCOPY} --add-section .symdex=${binary}.symdex ${binary})
    cmake_language(DEFER CALL _symdex_wrap_strip)
  endif()
  add_custom_command(TARGET ${target} POST_BUILD ${steps} VERBATIM)
  set_property(TARGET ${target} APPEND PROPERTY ADDITIONAL_CLEAN_FILES ${binary}.symdex)
endfunction()

# llvm-strip and eu-strip delete the `.symdex` section. An install rule takes no options for them, but
# runs the CMAKE_STRIP that its target's directory ends with, so this sets that to a wrapper.
function(_symdex_wrap_strip)
  set(wrapper ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/symdex-strip)
  if(NOT CMAKE_STRIP OR CMAKE_STRIP STREQUAL wrapper)
    return()
  endif()
  string(REPLACE "'" "'\\''" quoted_strip "${CMAKE_STRIP}")
  file(WRITE ${wrapper} "#!/bin/sh\nexec '${quoted_strip}' --keep-section=.symdex \"$@\"\n")
  file(CHMOD ${wrapper} PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE
                                    WORLD_READ WORLD_EXECUTE)
  set(CMAKE_STRIP ${wrapper} PARENT_SCOPE)
endfunction()
