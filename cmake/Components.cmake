# swell_component(FOLDER DEPENDENCY...) makes the library swell_FOLDER from the sources in that folder.
function(swell_component folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    add_library(swell_${folder} INTERFACE)
    target_link_libraries(swell_${folder} INTERFACE ${ARGN})
    return()
  endif()
  add_library(swell_${folder} STATIC ${sources})
  target_include_directories(swell_${folder} PUBLIC ${PROJECT_SOURCE_DIR}/src ${PROJECT_SOURCE_DIR}/include)
  target_link_libraries(swell_${folder} PUBLIC ${ARGN})
endfunction()

# swell_tool(NAME DEPENDENCY...) makes the command NAME from the sources in the folder of that name.
function(swell_tool name)
  file(GLOB sources CONFIGURE_DEPENDS ${name}/*.cpp)
  add_executable(${name} ${sources})
  target_link_libraries(${name} PRIVATE ${ARGN})
  # Loading and relocating would take longer than compiling a small kernel.
  target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc -no-pie)
endfunction()
