# find_package(symdex) gives symdex_add_index and these targets: symdex::symdex and symdex::convert
# (the shared libraries), symdex::symdex_static, symdex::convert_static, and symdex::cli.
include("${CMAKE_CURRENT_LIST_DIR}/symdex-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/symdex-add-index.cmake")
