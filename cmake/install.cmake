# `cmake --install` installs the program and its manual. The Debian package adds the system service.
include(GNUInstallDirs)

set_target_properties(graph-os PROPERTIES INSTALL_RPATH $ORIGIN/../lib/graph-os)
install(TARGETS graph-os COMPONENT program)
# The system's C++ library may be older than the compiler's, as Debian 12's is.
execute_process(COMMAND ${CMAKE_STRIP} -o ${PROJECT_BINARY_DIR}/libstdc++.so.6 ${STANDARD_LIBRARY}
  COMMAND_ERROR_IS_FATAL ANY)
install(FILES ${PROJECT_BINARY_DIR}/libstdc++.so.6 DESTINATION lib/graph-os COMPONENT program)
file(CREATE_LINK graph-os ${PROJECT_BINARY_DIR}/agent-utilities-doctor SYMBOLIC)
install(FILES ${PROJECT_BINARY_DIR}/agent-utilities-doctor TYPE BIN COMPONENT program)
# Laid out as in the checkout, so that the pages' links hold.
install(FILES README.md CHANGELOG.md TYPE DOC COMPONENT program)
install(DIRECTORY docs TYPE DOC COMPONENT program)
install(DIRECTORY config/examples DESTINATION ${CMAKE_INSTALL_DOCDIR}/config COMPONENT program)

install(FILES tools/debian/graph-os.service DESTINATION lib/systemd/system
  COMPONENT service EXCLUDE_FROM_ALL)
install(PROGRAMS tools/debian/graph-os-admin TYPE SBIN COMPONENT service EXCLUDE_FROM_ALL)

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "The graph-os project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "governed MCP gateway between an AI agent and its tools")
set(CPACK_PACKAGE_DESCRIPTION
"graph-os fronts a fleet of MCP servers and holds a knowledge graph. Every call
is scoped, validated, confirmed by a person when it writes, paged when large,
and audited.")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
  OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
set(CPACK_COMPONENTS_ALL program service)
set(CPACK_COMPONENTS_GROUPING ALL_COMPONENTS_IN_ONE)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION net)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
# libcurl and libpq are loaded on first use, so dpkg-shlibdeps does not see them.
set(CPACK_DEBIAN_PACKAGE_DEPENDS "ca-certificates, libcurl4 (>= 7.85), libpq5 (>= 15), passwd")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "npm, postgresql, sqlite3")
set(CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA postinst prerm postrm)
list(TRANSFORM CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA PREPEND ${PROJECT_SOURCE_DIR}/tools/debian/)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
include(CPack)
