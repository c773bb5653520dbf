# The Python package, laid out in <build>/python. pip comes here through setup.py.

set(Python_EXECUTABLE ${SHMSTREAM_PYTHON})
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
find_package(pybind11 2.10 REQUIRED CONFIG)

set(package ${PROJECT_BINARY_DIR}/python/shmstream)

file(GLOB sources CONFIGURE_DEPENDS native/*.cpp)
Python_add_library(shmstream_python MODULE WITH_SOABI ${sources})
target_include_directories(shmstream_python PRIVATE ${PROJECT_SOURCE_DIR})
target_link_libraries(shmstream_python PRIVATE shmstream::static pybind11::headers)
# Each entry read takes a dozen calls into the interpreter.
target_compile_options(shmstream_python PRIVATE -fno-plt)
# The engine inside stays private, so that another module can hold a different version of it.
target_link_options(shmstream_python PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(shmstream_python PROPERTIES
                      OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY $<1:${package}>
                      CXX_VISIBILITY_PRESET hidden UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)

file(MAKE_DIRECTORY ${package})
file(GLOB files CONFIGURE_DEPENDS shmstream/*.py shmstream/*.pyi shmstream/py.typed)
foreach(file IN LISTS files)
  cmake_path(GET file FILENAME name)
  file(CREATE_LINK ${file} ${package}/${name} SYMBOLIC)
endforeach()
