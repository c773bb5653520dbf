find_package(Boost REQUIRED)
find_package(fmt REQUIRED)

add_library(shmctl_text STATIC entry_json.cpp escape.cpp json.cpp settings_json.cpp units.cpp)
target_include_directories(shmctl_text PUBLIC ${PROJECT_SOURCE_DIR})
target_link_libraries(shmctl_text PUBLIC shmstream::shmstream fmt::fmt
                                  PRIVATE Boost::headers PkgConfig::base64)
