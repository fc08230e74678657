# PROGRAM.sh and PROGRAM.ANYTHING.sh run that example program: see support/programs.sh.

file(GLOB scripts CONFIGURE_DEPENDS *.sh)
foreach(script IN LISTS scripts)
  get_filename_component(program ${script} NAME_WE)
  get_filename_component(name ${script} NAME_WLE)
  if(TARGET ${program})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${script})
    file(STRINGS ${script} others REGEX "^# Also runs: ")
    string(REPLACE "# Also runs: " "" others "${others}")
    string(REPLACE " " ";" others "${others}")
    graphonet_add_test(programs/${name} "${program};${others}" bash ${script}
                       $<TARGET_FILE:${program}>)
  endif()
endforeach()
