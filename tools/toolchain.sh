# Installs the toolchain of environment.yml and the Python packages of requirements.txt, once for each version of
# those files, into a cache that all checkouts share. Sourced by ./dev, which sets $root.

export WEIR_CACHE=${WEIR_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/weir}

fail() {
  echo "dev: $*" >&2
  exit 1
}

digest() { cat "$@" | sha256sum | cut -c1-12; }

# Prints the path of a conda-compatible installer, downloading micromamba if there is none.
find_installer() {
  local own=$WEIR_CACHE/micromamba
  local url=https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-linux-64
  type -P micromamba || type -P mamba || type -P conda || {
    [ -x "$own" ] || { curl -fsSL -o "$own.part" "$url" 2>/dev/null && chmod +x "$own.part" && mv "$own.part" "$own"; } ||
      fail "cannot download micromamba: install micromamba, mamba or conda, then run this again"
    echo "$own"
  }
}

install_toolchain() {
  local installer
  installer=$(find_installer) || exit 1
  echo "dev: installing the toolchain into $1" >&2
  "$installer" env create --yes --quiet --prefix "$1" --file "$root/environment.yml" >&2
}

# conda-forge's DuckDB has no headers. Those of the same version are in the source of its Python package.
install_duckdb_headers() {
  local version pip=("$WEIR_TOOLCHAIN/bin/python" -m pip)
  version=$(sed -n 's/.*libduckdb=//p' "$root/environment.yml")
  "${pip[@]}" download --quiet --no-deps --no-binary duckdb --dest "$1" "duckdb==$version" >&2
  tar -xzf "$1"/duckdb-*.tar.gz -C "$1" --strip-components 3 --wildcards \
    '*/external/duckdb/src/include' '*/external/duckdb/extension/tpch/dbgen/queries'
  rm "$1"/duckdb-*.tar.gz
}

install_python() {
  echo "dev: installing the Python packages into $1" >&2
  python -m venv "$1"
  "$1/bin/pip" install --quiet --requirement "$root/requirements.txt" >&2
}

# install_once FOLDER INSTALLER: an interrupted installation is started again, and two never run together.
install_once() {
  [ ! -f "$1/.installed" ] || return 0
  mkdir -p "$WEIR_CACHE"
  (
    flock 9
    [ ! -f "$1/.installed" ] || exit 0
    rm -rf "$1"
    "$2" "$1"
    touch "$1/.installed"
  ) 9>"$WEIR_CACHE/install.lock"
}

use_toolchain() {
  [ "$(uname -sm)" = "Linux x86_64" ] || fail "Weir builds on x86-64 Linux only"
  WEIR_TOOLCHAIN=$WEIR_CACHE/toolchain-$(digest "$root/environment.yml")
  install_once "$WEIR_TOOLCHAIN" install_toolchain
  install_once "$WEIR_TOOLCHAIN/share/duckdb" install_duckdb_headers
  export WEIR_TOOLCHAIN PATH=$WEIR_TOOLCHAIN/bin:$PATH JAVA_HOME=$WEIR_TOOLCHAIN/lib/jvm
  export CCACHE_DIR=$WEIR_CACHE/ccache CCACHE_BASEDIR=$root CCACHE_NOHASHDIR=1
}

use_python() {
  local folder
  folder=$WEIR_CACHE/python-$(digest "$root/environment.yml" "$root/requirements.txt")
  install_once "$folder" install_python
  export PATH=$folder/bin:$PATH
}

install_stores() {
  local installer
  installer=$(find_installer) || exit 1
  echo "dev: installing MinIO and Azurite into $1" >&2
  "$installer" env create --yes --quiet --prefix "$1" --file "$root/tests/remote/environment.yml" >&2
  PATH=$1/bin:$PATH npm install --global --prefix "$1" --silent --no-audit --no-fund --ignore-scripts "$AZURITE" >&2
}

# Prints the folder whose bin/ has the object stores. Only their tests pay for them.
find_stores() {
  local AZURITE=azurite@3.37.0 folder
  folder=$WEIR_CACHE/stores-$(digest "$root/tests/remote/environment.yml" <(echo "$AZURITE"))
  install_once "$folder" install_stores
  echo "$folder"
}

install_programs() {
  local installer
  installer=$(find_installer) || exit 1
  echo "dev: installing the programs of ${programs#"$root/"} into $1" >&2
  "$installer" env create --yes --quiet --prefix "$1" --file "$programs" >&2
}

# find_programs FOLDER: prints the folder whose bin/ has the programs of FOLDER/environment.yml.
find_programs() {
  local programs=$root/$1/environment.yml folder
  folder=$WEIR_CACHE/${1##*/}-$(digest "$programs")
  install_once "$folder" install_programs
  echo "$folder"
}
