# shellcheck shell=bash
# What the scripts share. Source it; do not run it.

set -euo pipefail
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd -P)
# FERRODOOP_HADOOP_VERSION names another Hadoop than the pom's. Each is built in a folder of its own.
hadoop_version=${FERRODOOP_HADOOP_VERSION:-}
cluster_build=$root/integration-tests/cluster/target${hadoop_version:+/hadoop-$hadoop_version}
cache=${FERRODOOP_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/ferrodoop}

# Hadoop reflects into these packages, and uses sun.misc.Unsafe. Our library needs native access.
# shellcheck disable=SC2034
java_options=(
  --add-opens=java.base/java.lang=ALL-UNNAMED
  --add-exports=java.base/sun.net.dns=ALL-UNNAMED
  --add-exports=java.base/sun.net.util=ALL-UNNAMED
  -Dsun.misc.unsafe.memory.access=allow
  --enable-native-access=ALL-UNNAMED
)

die() {
  echo "$(basename "$0"): $*" >&2
  exit 1
}

maven() {
  (cd "$root" && mvn --batch-mode --no-transfer-progress -Dstyle.color=never "$@")
}

# Containers start $JAVA_HOME/bin/java.
need_java() {
  if [[ -z ${JAVA_HOME:-} ]]; then
    command -v java >/dev/null || die "install JDK 25, or set JAVA_HOME"
    JAVA_HOME=$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")
  fi
  export JAVA_HOME
}

# Fetches Hadoop's jars and builds the cluster, unless that is up to date.
need_hadoop() {
  local stamp=$cluster_build/built module=integration-tests/cluster
  if [[ ! -f $stamp || -n $(find "$root/pom.xml" "$root/$module"/{pom.xml,src} -newer "$stamp") ]]; then
    echo "Fetching Hadoop${hadoop_version:+ $hadoop_version}..." >&2
    rm -rf "$cluster_build"/{hadoop,minicluster}
    maven --quiet --projects $module package -Dcluster.directory="$cluster_build" \
      ${hadoop_version:+"-Dhadoop.run.version=$hadoop_version"} >&2
    touch "$stamp"
  fi
}

# conda_file FILE PACKAGE: prints the path of the package's file, and installs it into the cache if need be.
conda_file() {
  local prefix=$cache/${2/=/-} installer
  if [[ ! -e $prefix/$1 ]]; then
    installer=$(type -P micromamba mamba conda | head -n 1) || true
    [[ -n $installer ]] || die "${1##*/} is missing. Install micromamba, mamba or conda to have $2 fetched."
    echo "Installing $2 into $prefix..." >&2
    "$installer" create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$2" >&2 ||
      die "could not install $2"
  fi
  echo "$prefix/$1"
}

# conda_program PROGRAM PACKAGE: the same for a program.
conda_program() {
  conda_file "bin/$1" "$2"
}

# program PROGRAM PACKAGE: the same, but the one on PATH comes first.
program() {
  type -P "$1" || conda_program "$@"
}

# pip_install PREFIX PACKAGE...: installs wheels from PyPI into that folder.
pip_install() {
  echo "Installing ${*:2} into $1..." >&2
  PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
    --only-binary :all: --target "$@" >&2 || die "could not install ${*:2}. Install Python 3 with pip."
}

# Prints the path of DuckDB's command, from its makers' wheel.
duckdb_cli() {
  local version=2.0.1
  local prefix=$cache/duckdb-cli-$version
  [[ -f $prefix/duckdb_cli/duckdb ]] || pip_install "$prefix" "duckdb-cli==$version"
  chmod +x "$prefix/duckdb_cli/duckdb"
  echo "$prefix/duckdb_cli/duckdb"
}

# Prints the home of PySpark, which is a whole Spark. PyPI has it only as source.
pyspark_home() {
  local version=4.3.0
  local prefix=$cache/pyspark-$version
  [[ -f $prefix/pyspark/bin/spark-submit ]] || pip_install "$prefix" --no-binary pyspark "pyspark==$version"
  echo "$prefix/pyspark"
}

# Prints the folder that has pyiceberg, which PyPI has only as source for this Python.
pyiceberg_home() {
  local version=0.12.0
  local prefix=$cache/pyiceberg-$version
  [[ -d $prefix/pyiceberg ]] || pip_install "$prefix" --no-binary pyiceberg "pyiceberg[pyarrow]==$version"
  echo "$prefix"
}

# jdk_home RELEASE: prints the home of that JDK, which is JAVA_HOME or else conda-forge's.
jdk_home() {
  local java
  if grep -qsE "^JAVA_VERSION=\"$1[.\"]" "${JAVA_HOME:-}/release"; then
    echo "$JAVA_HOME"
  else
    java=$(conda_program java "openjdk=$1") || exit
    dirname "$(dirname "$(readlink -f "$java")")"
  fi
}

# own_cluster NAME: starts a cluster that lasts as long as this script, and exports its addresses.
own_cluster() {
  export FERRODOOP_CLUSTER_DIR=$root/target/$1-cluster
  trap '"$root/scripts/cluster" stop' EXIT
  "$root/scripts/cluster" stop
  "$root/scripts/cluster" start
  eval "$("$root/scripts/cluster" env)"
}

# needs_only_glibc VERSION FILE...: fails if one needs a later glibc, or a library that is no part of glibc.
needs_only_glibc() {
  local most=GLIBC_$1 file newest others
  shift
  command -v readelf >/dev/null || die "readelf is missing; install binutils"
  for file in "$@"; do
    newest=$(readelf --version-info "$file" | grep -o 'GLIBC_[0-9A-Z_.]*' | sort -V | tail -n 1) ||
      die "$file names no version of glibc"
    printf '%s\n' "$newest" "$most" | sort -VC || die "$file needs $newest, which is later than $most"
    others=$(readelf --dynamic "$file" | sed -En '/NEEDED/{s/.*\[(.*)\]/\1/; /^(lib(c|m|dl|pthread|rt|util)\.so|ld-linux)/!p}')
    [[ -z $others ]] || die "$file needs $others, which is no part of glibc"
  done
}
