#!/usr/bin/env bash
# tests/consumer/run.sh [ROUTE...]: builds and runs the project in this folder, outside the checkout,
# through each way of using graphonet: compiled, installed, archive, fetched, c and bare.
source "$(dirname "${BASH_SOURCE[0]}")/../../cmake/scripts.sh"

if (($# != 1)); then
  need_core
  need_for spectral io mpi
  install_missing
  routes=(compiled installed archive fetched c bare)
  printf '%s\n' "${@:-${routes[@]}}" | xargs -n 1 -P "$jobs" bash "$0"
  exit
fi

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -r "$root/tests/consumer" "$work/source"
cd "$work"

configure_library() { cmake -S "$root" -B library "$@" > /dev/null; }

build_consumer() {
  cmake -S source -B . "$@" > /dev/null
  cmake --build . > /dev/null
}

# is_refused TEXT [CMAKE OPTIONS]
is_refused() {
  if cmake -S source -B . "${@:2}" &> refusal.txt || ! grep -qF "$1" refusal.txt; then
    echo "Expected CMake to stop with '$1':" && cat refusal.txt
    exit 1
  fi >&2
}

program=(./train)
case $1 in
  compiled)
    configure_library
    cmake --install library --prefix "$work/prefix" > /dev/null
    build_consumer -DCMAKE_PREFIX_PATH="$work/prefix" -DREQUIRED=compiled \
      -DGRAPHONET_COMPILED_SCALARS=float
    if ! nm --demangle "$(find . -name classify.cpp.o)" | grep ' U .*read_dataset<float>'; then
      echo "The program did not leave read_dataset to graphonet::compiled." >&2
      exit 1
    fi > /dev/null
    # Two rings of ten. A node's feature tells its ring, and so its class.
    for node in {0..19}; do
      echo "n$node,n$((node / 10 * 10 + (node + 1) % 10))" >> edges.csv
      echo "n$node,$((node < 10 ? -1 : 1))" >> features.csv
      echo "n$node,ring$((node / 10))" >> labels.csv
    done
    program=(./classify edges.csv features.csv labels.csv)
    ;;
  installed)
    # What the installing machine lacks must not be lacking from the package.
    configure_library -DCMAKE_DISABLE_FIND_PACKAGE_{libzip,MPI}=ON
    cmake --install library --prefix "$work/prefix" > /dev/null
    build_consumer -DCMAKE_PREFIX_PATH="$work/prefix" -DREQUIRED="spectral;io;mpi"
    ;;
  archive)
    configure_library
    cpack --config library/CPackConfig.cmake -B archive > /dev/null
    mkdir unpacked && tar -xf archive/graphonet-*.tar.gz -C unpacked --strip-components 1
    rm -r library archive
    options=(-DCMAKE_PREFIX_PATH="$work/unpacked" -DCMAKE_DISABLE_FIND_PACKAGE_libzip=ON)
    is_refused "graphonet::io needs libzip" "${options[@]}" -DREQUIRED=io
    is_refused "no component 'typo'" "${options[@]}" -DREQUIRED=typo
    build_consumer "${options[@]}" -DREQUIRED=
    ;;
  fetched)
    # Eigen is fetched too, with the installed headers standing in for the download.
    build_consumer -DREPOSITORY="file://$root" -DCOMMIT="$(git -C "$root" rev-parse HEAD)" \
      -DCMAKE_DISABLE_FIND_PACKAGE_{Eigen3,Spectra,libzip,MPI,OpenMP}=ON \
      -DFETCHCONTENT_SOURCE_DIR_EIGEN3=/usr/include/eigen3
    ;;
  c)
    configure_library
    cmake --install library --prefix "$work/prefix" > /dev/null
    sed -n '/^```c$/,/^```$/{/^```/!p;/^```$/q}' "$root/docs/embedding.md" > source/embedded.c
    build_consumer -DCMAKE_PREFIX_PATH="$work/prefix" -DREQUIRED=c \
      -DCMAKE_DISABLE_FIND_PACKAGE_libzip=ON -DCMAKE_CXX_FLAGS=-fno-exceptions
    cp "$root/docs/tutorial-data/net.safetensors" .
    program=(./embedded)
    ;;
  bare)
    "${CXX:-c++}" -std=c++20 -I "$root/include" -I /usr/include/eigen3 source/train.cpp -o train
    ;;
  *)
    echo "There is no route '$1'." >&2
    exit 1
    ;;
esac
result=$("${program[@]}")
echo "$1: $result"
