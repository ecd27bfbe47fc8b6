# cudafix run -- sh -c 'cmake -B build && cmake --build build && build/sum'
cmake_minimum_required(VERSION 3.18)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES)
  set(CMAKE_CUDA_ARCHITECTURES 80)
endif()
project(sum LANGUAGES CXX CUDA)

find_package(CUDAToolkit REQUIRED)
add_executable(sum sum.cu)
target_link_libraries(sum PRIVATE CUDA::cublas)
