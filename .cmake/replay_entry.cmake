# An entry must fail on its own target, and pass on the correct twin.
function(expect status)
  execute_process(COMMAND ${WAVEFUZZ} replay ${ENTRY} ${ARGN} RESULT_VARIABLE result)
  if(NOT result EQUAL status)
    message(FATAL_ERROR "replay ${ARGN} gave status ${result}, not ${status}")
  endif()
endfunction()

expect(1)
expect(0 --target ${CORRECT})
