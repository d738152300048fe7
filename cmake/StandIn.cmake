# The stand-in for HIP's runtime, in lib/swell beside bin, where swell-run looks for it. Each of HIP's names is a library
# without code, which has the versions that programs ask for and depends on the stand-in.

set(sources ${CMAKE_CURRENT_SOURCE_DIR}/runtime/stand_in)
set(empty ${CMAKE_CURRENT_BINARY_DIR}/empty.c)
file(CONFIGURE OUTPUT ${empty} CONTENT "")

add_library(swell-hip SHARED ${empty})
target_link_libraries(swell-hip PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,swell_runtime>)
target_link_options(swell-hip PRIVATE -static-libstdc++ LINKER:--version-script=${sources}/exports.map)
set_target_properties(swell-hip PROPERTIES LINK_DEPENDS ${sources}/exports.map)
set(libraries swell-hip)

foreach(suffix "" .5 .6 .7)
  add_library(amdhip64${suffix} SHARED ${empty})
  target_link_libraries(amdhip64${suffix} PRIVATE swell-hip)
  target_link_options(amdhip64${suffix} PRIVATE LINKER:--no-as-needed LINKER:--version-script=${sources}/versions.map)
  set_target_properties(amdhip64${suffix} PROPERTIES
    OUTPUT_NAME amdhip64 SUFFIX .so${suffix} INSTALL_RPATH $ORIGIN LINK_DEPENDS ${sources}/versions.map)
  list(APPEND libraries amdhip64${suffix})
endforeach()

set_target_properties(${libraries} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/swell)
add_custom_target(swell_stand_in DEPENDS ${libraries})
if(SKBUILD)
  install(TARGETS ${libraries} DESTINATION ${SKBUILD_DATA_DIR}/lib/swell)
else()
  install(TARGETS ${libraries} DESTINATION lib/swell)
endif()
