# PROGRAM.sh and PROGRAM.ANYTHING.sh run that example program: see support/programs.sh.

file(GLOB scripts CONFIGURE_DEPENDS *.sh)
foreach(script IN LISTS scripts)
  get_filename_component(program ${script} NAME_WE)
  get_filename_component(name ${script} NAME_WLE)
  if(TARGET ${program})
    graphonet_add_test(programs/${name} bash ${script} $<TARGET_FILE:${program}>)
  endif()
endforeach()
