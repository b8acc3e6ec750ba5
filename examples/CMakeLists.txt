# Each example uses the public interface alone, and fails unless its result is right.
foreach(name batch own_context fused_stage convolution capture)
  add_executable(example_${name} ${name}.cpp)
  target_link_libraries(example_${name} PRIVATE grism::grism)
  add_test(NAME example_${name} COMMAND example_${name})
endforeach()
