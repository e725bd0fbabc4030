# What others use of this project: the libraries, symdex_add_index, and the installed files. The
# names are the same through find_package, FetchContent and add_subdirectory.

option(SYMDEX_INSTALL "Give `cmake --install` and CPack rules" ${PROJECT_IS_TOP_LEVEL})

include(GNUInstallDirs)
include(${CMAKE_CURRENT_LIST_DIR}/libraries.cmake)
include(${CMAKE_CURRENT_LIST_DIR}/symdex-add-index.cmake)

add_executable(symdex::cli ALIAS symdex)
add_library(symdex::symdex ALIAS symdex_shared)
add_library(symdex::symdex_static ALIAS symdex_static)
add_library(symdex::convert ALIAS symdex_convert_shared)
add_library(symdex::convert_static ALIAS symdex_convert_static)

# `symdex run` finds the installed links from the executable's directory.
set(installed_links ${CMAKE_INSTALL_FULL_LIBEXECDIR}/symdex)
file(RELATIVE_PATH to_links ${CMAKE_INSTALL_FULL_BINDIR} ${installed_links})
foreach(layer symdex_tools symdex_cli)
  target_compile_definitions(${layer} PRIVATE SYMDEX_INSTALLED_LINKS="${to_links}")
endforeach()

if(NOT PROJECT_IS_TOP_LEVEL)
  # The converter runs after each link of the outer project, in its debug builds too.
  foreach(layer symdex_format symdex_query symdex_convert symdex_tools)
    target_compile_options(${layer} PRIVATE $<$<OR:$<CONFIG:>,$<CONFIG:Debug>>:-O2>)
  endforeach()
endif()

if(SYMDEX_INSTALL)
  include(${CMAKE_CURRENT_LIST_DIR}/install.cmake)
endif()
