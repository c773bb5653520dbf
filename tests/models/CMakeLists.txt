foreach(model IN ITEMS append commit deliver sleep turnstile)
  add_test(NAME model_${model} COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/check.sh ${model}.pml
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
  set_tests_properties(model_${model} PROPERTIES TIMEOUT 300 LABELS models SKIP_RETURN_CODE 77)
endforeach()
