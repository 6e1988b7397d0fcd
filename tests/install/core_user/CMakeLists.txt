cmake_minimum_required(VERSION 3.25)
project(core_user LANGUAGES CXX)

find_package(partitiond 0.1 REQUIRED COMPONENTS core)

add_executable(user main.cc)
target_link_libraries(user PRIVATE partitiond::plan)
