# The bug, cut down from PyTorch 2.1: a library keeps cuDNN private, although its public header
# includes <cudnn.h>. The library builds; its test does not.
cmake_minimum_required(VERSION 3.21)
project(example LANGUAGES CXX)

find_path(CUDNN_INCLUDE_PATH cudnn.h REQUIRED NO_DEFAULT_PATH
          PATHS ${CUDNN_INCLUDE_DIR} ENV CUDNN_INCLUDE_DIR)
find_library(CUDNN_LIBRARY_PATH cudnn REQUIRED NO_DEFAULT_PATH
             PATHS ${CUDNN_LIB_DIR} ENV CUDNN_LIB_DIR)

add_library(engine SHARED src/engine.cpp)
target_include_directories(engine SYSTEM PRIVATE ${CUDNN_INCLUDE_PATH})
target_link_libraries(engine PRIVATE ${CUDNN_LIBRARY_PATH})

add_executable(engine_test src/engine_test.cpp src/print.cpp)
target_link_libraries(engine_test PRIVATE engine)
