include(CMakePackageConfigHelpers)

set(ratsim_package_dir ${CMAKE_INSTALL_DATADIR}/cmake/ratsim)

install(DIRECTORY include/ratsim TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)

install(TARGETS ratsim EXPORT ratsim-targets)
install(EXPORT ratsim-targets NAMESPACE ratsim:: DESTINATION ${ratsim_package_dir})

# A component has a file of its own, so that its dependency is needed only by those who ask for it.
foreach(component IN LISTS ratsim_components)
  install(TARGETS ratsim_${component} EXPORT ratsim-${component}-targets)
  install(EXPORT ratsim-${component}-targets NAMESPACE ratsim:: DESTINATION ${ratsim_package_dir})
endforeach()

write_basic_package_version_file(${PROJECT_BINARY_DIR}/ratsim-config-version.cmake
                                 COMPATIBILITY AnyNewerVersion ARCH_INDEPENDENT)
install(FILES cmake/ratsim-config.cmake cmake/ratsim-systemc.cmake ${PROJECT_BINARY_DIR}/ratsim-config-version.cmake
        DESTINATION ${ratsim_package_dir})

# Relative, so that the installation can be moved.
file(RELATIVE_PATH ratsim_way_to_headers ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_INCLUDEDIR})
file(RELATIVE_PATH ratsim_way_to_libraries ${CMAKE_INSTALL_FULL_DATADIR}/pkgconfig ${CMAKE_INSTALL_FULL_LIBDIR})
set(ratsim_pc_files ratsim.pc)
if("compiled" IN_LIST ratsim_components)
  list(APPEND ratsim_pc_files ratsim-compiled.pc)
endif()
foreach(file IN LISTS ratsim_pc_files)
  configure_file(cmake/${file}.in ${file} @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${file} DESTINATION ${CMAKE_INSTALL_DATADIR}/pkgconfig)
endforeach()
