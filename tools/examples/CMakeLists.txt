function(shmstream_example name source)
  add_executable(${name} ${source})
  target_link_libraries(${name} PRIVATE shmstream::shmstream)
  set_target_properties(${name} PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/examples)
endfunction()

shmstream_example(order_gateway orders/order_gateway.cpp)
shmstream_example(risk_check orders/risk_check.cpp)
shmstream_example(sensors telemetry/sensors.cpp)
