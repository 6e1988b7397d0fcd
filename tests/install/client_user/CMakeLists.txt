cmake_minimum_required(VERSION 3.25)
project(client_user LANGUAGES CXX)

find_package(partitiond 0.1 REQUIRED)

add_executable(user main.cc)
target_link_libraries(user PRIVATE partitiond::client)
