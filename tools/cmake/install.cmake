# `cmake --install` and the Debian package. Every installed path that names another is relative, so
# the tree works under any prefix and can be moved.

include(CMakePackageConfigHelpers)

set(staging ${PROJECT_BINARY_DIR}/package)
set(cmake_dir ${CMAKE_INSTALL_LIBDIR}/cmake/symdex)

set_target_properties(symdex PROPERTIES EXPORT_NAME cli)
install(TARGETS symdex symdex_shared symdex_static symdex_convert_shared symdex_convert_static
        EXPORT symdex-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES query/symdex.h convert/symdex_convert.h TYPE INCLUDE)

# The links have a directory of their own, so that they shadow the system's tools only when asked to.
file(RELATIVE_PATH to_executable ${installed_links}
     ${CMAKE_INSTALL_FULL_BINDIR}/symdex)
file(MAKE_DIRECTORY ${staging}/links)
foreach(link IN LISTS SYMDEX_LINKS)
  file(CREATE_LINK ${to_executable} ${staging}/links/${link} SYMBOLIC)
endforeach()
install(DIRECTORY ${staging}/links/ DESTINATION ${CMAKE_INSTALL_LIBEXECDIR}/symdex)

file(RELATIVE_PATH to_include ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(file symdex.pc symdex-convert.pc)
  configure_file(${CMAKE_CURRENT_LIST_DIR}/${file}.in ${staging}/${file} @ONLY)
  install(FILES ${staging}/${file} DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
endforeach()

install(EXPORT symdex-targets NAMESPACE symdex:: DESTINATION ${cmake_dir})
write_basic_package_version_file(${staging}/symdex-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/symdex-config.cmake
              ${CMAKE_CURRENT_LIST_DIR}/symdex-add-index.cmake
              ${staging}/symdex-config-version.cmake DESTINATION ${cmake_dir})

install(FILES ${CMAKE_CURRENT_LIST_DIR}/completion.bash RENAME symdex
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES README.md CHANGELOG.md CONTRIBUTING.md SPEC.md
        DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/symdex)
install(DIRECTORY docs DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/symdex)

# The manual pages are made by running the program.
if(NOT CMAKE_CROSSCOMPILING)
  add_custom_command(OUTPUT ${staging}/man1/symdex.1
    COMMAND sh ${CMAKE_CURRENT_LIST_DIR}/manual.sh $<TARGET_FILE:symdex> ${staging}/man1
    DEPENDS symdex ${CMAKE_CURRENT_LIST_DIR}/manual.sh
    COMMENT "Writing the manual pages" VERBATIM)
  add_custom_target(symdex_manual ALL DEPENDS ${staging}/man1/symdex.1)
  install(DIRECTORY ${staging}/man1 TYPE MAN)
endif()

if(PROJECT_IS_TOP_LEVEL)
  include(${CMAKE_CURRENT_LIST_DIR}/deb.cmake)
endif()
