# `cmake --install` and `cpack`. The package holds only headers and CMake files, and can be moved.

include(CMakePackageConfigHelpers)

set(package_folder ${CMAKE_INSTALL_DATADIR}/cmake/graphonet)
install(DIRECTORY include/graphonet TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
foreach(component IN LISTS graphonet_components)
  install(TARGETS graphonet_${component} EXPORT graphonet-${component}-target)
  install(EXPORT graphonet-${component}-target NAMESPACE graphonet:: DESTINATION ${package_folder})
endforeach()
write_basic_package_version_file(graphonet-config-version.cmake COMPATIBILITY SameMajorVersion
                                 ARCH_INDEPENDENT)
install(FILES cmake/graphonet-config.cmake cmake/graphonet-components.cmake cmake/Findlibzip.cmake
              cmake/graphonet-c.cmake cmake/graphonet-compiled.cmake
              ${PROJECT_BINARY_DIR}/graphonet-config-version.cmake
        DESTINATION ${package_folder})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME graphonet-${PROJECT_VERSION})
  set(CPACK_RESOURCE_FILE_LICENSE ${PROJECT_SOURCE_DIR}/LICENSE)
  include(CPack)
endif()
