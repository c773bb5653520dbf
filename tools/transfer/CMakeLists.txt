find_package(simdjson REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET libxxhash)

add_library(shmctl_transfer STATIC
  backup.cpp bookmark.cpp destination.cpp export.cpp id_importer.cpp import.cpp plain_importer.cpp
  record_parser.cpp restorer.cpp)
target_link_libraries(shmctl_transfer
  PUBLIC shmctl_io
  PRIVATE simdjson::simdjson PkgConfig::base64 PkgConfig::xxhash)
