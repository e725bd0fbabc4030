# `cpack` writes symdex_VERSION_ARCH.deb.

# Debian requires a maintainer, and that is whoever builds the package.
set(CPACK_PACKAGE_CONTACT "Local build" CACHE STRING "The package's maintainer, as NAME <ADDRESS>")

set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_DESCRIPTION
"symdex reads a binary's DWARF once and writes a small index, which gives the
function, source line and inline chain at any address. It stands in for
llvm-symbolizer and addr2line. This package has the program and the C libraries.")
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
# These are loaded only when needed, so dpkg-shlibdeps cannot see them.
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "libdw1, libdebuginfod1, libzip5 | libzip4t64 | libzip4")
# For linking the static libraries.
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "libzstd-dev, libxxhash-dev, libisal-dev, liblzma-dev, libmd-dev")
include(CPack)
