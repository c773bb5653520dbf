find_package(Boost REQUIRED)
find_package(PkgConfig REQUIRED)
find_package(simdjson REQUIRED)
pkg_check_modules(base64 REQUIRED IMPORTED_TARGET stringencoders)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_library(shmctl_transfer STATIC
  backup.cpp bookmark.cpp entry_json.cpp export.cpp file.cpp id_importer.cpp import.cpp
  plain_importer.cpp record_parser.cpp restorer.cpp)
target_link_libraries(shmctl_transfer
  PUBLIC shmctl_text
  PRIVATE Boost::headers simdjson::simdjson PkgConfig::base64 PkgConfig::xxhash)
