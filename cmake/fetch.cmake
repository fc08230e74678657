# The last resort for a dependency: a release archive, pinned by its hash.

include(FetchContent)

# Each entry is the archive, its SHA-256 and, for a header-only library, its include folder.
set(graphonet_source_Eigen3
    https://gitlab.com/libeigen/eigen/-/archive/3.4.0/eigen-3.4.0.tar.gz
    8586084f71f9bde545ee7fa6d00288b264a2b7ac3607b974e54d13e7162c1c72 .)
set(graphonet_source_Spectra
    https://github.com/yixuan/spectra/archive/refs/tags/v1.0.1.tar.gz
    919e3fbc8c539a321fd5a0766966922b7637cc52eb50a969241a997c733789f3 include)
set(graphonet_source_nlohmann_json
    https://github.com/nlohmann/json/releases/download/v3.11.3/json.tar.xz
    d6c65aca6b1ed68e7a182f4757257b107ae403032760ed6ef121c9d55e81757d include)
set(graphonet_source_Catch2
    https://github.com/catchorg/Catch2/archive/refs/tags/v2.13.10.tar.gz
    d54a712b7b1d7708bc7a819a8e6e47b2fde9536f487b89ccbca295072a7d9943 single_include)
set(graphonet_source_CLI11
    https://github.com/CLIUtils/CLI11/archive/refs/tags/v2.1.2.tar.gz
    26291377e892ba0e5b4972cdfd4a2ab3bf53af8dac1f4ea8fe0d1376b625c8cb include)
set(graphonet_source_libzip
    https://github.com/nih-at/libzip/releases/download/v1.10.1/libzip-1.10.1.tar.gz
    9669ae5dfe3ac5b3897536dc8466a874c8cf2c0e3b1fdd08d75b273884299363)
set(graphonet_source_fmt
    https://github.com/fmtlib/fmt/archive/refs/tags/9.1.0.tar.gz
    5dea48d1fcddc3ec571ce2058e13910a0d4a6bab4cc09a809d8b1dd1c88ae6f2)
set(graphonet_source_benchmark
    https://github.com/google/benchmark/archive/refs/tags/v1.8.3.tar.gz
    6bc180a57d23d4d9515519f92b0c83d61b05b5bab188961f36ac7b06b0d9e9ce)

function(graphonet_fetch target)
  string(REGEX REPLACE "::.*" "" package ${target})
  if(NOT DEFINED graphonet_source_${package})
    message(FATAL_ERROR "graphonet needs ${package}, which was not found; install it first")
  endif()
  list(POP_FRONT graphonet_source_${package} url hash headers)
  message(STATUS "${package} was not found; fetching ${url}")
  if(DEFINED headers)
    # A folder without a CMakeLists.txt keeps the library's own tests and install rules out.
    FetchContent_Declare(${package} URL ${url} URL_HASH SHA256=${hash} SOURCE_SUBDIR no-build)
    FetchContent_MakeAvailable(${package})
    FetchContent_GetProperties(${package} SOURCE_DIR source)
    add_library(${target} INTERFACE IMPORTED)
    target_include_directories(${target} INTERFACE ${source}/${headers})
  else()
    set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
    foreach(extra BENCHMARK_ENABLE_TESTING BENCHMARK_ENABLE_INSTALL BENCHMARK_ENABLE_WERROR
                  LIBZIP_DO_INSTALL BUILD_TOOLS BUILD_REGRESS BUILD_EXAMPLES BUILD_DOC)
      set(${extra} OFF)
    endforeach()
    FetchContent_Declare(${package} URL ${url} URL_HASH SHA256=${hash} SYSTEM)
    FetchContent_MakeAvailable(${package})
  endif()
endfunction()

# Makes each target exist: as it is, or else from find_package, or else from its archive.
function(graphonet_require)
  foreach(target IN LISTS ARGN)
    graphonet_find(${target})
    if(NOT TARGET ${target})
      graphonet_fetch(${target})
    endif()
  endforeach()
endfunction()
