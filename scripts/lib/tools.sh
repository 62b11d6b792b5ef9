# shellcheck shell=bash
# Installs development tools into a cache folder, without root.

CACHE=${DLQ_CACHE_DIR:-${XDG_CACHE_HOME:-$HOME/.cache}/dlq-dev}

say() { echo "$*" >&2; }
die() { say "error: $*"; exit 1; }
have() { command -v "$1" >/dev/null 2>&1; }

# Prints the path of a conda client, fetching micromamba if there is none.
conda_client() {
  local client platform
  for client in micromamba mamba conda "$CACHE/bin/micromamba"; do
    if have "$client"; then command -v "$client"; return; fi
  done
  case $(uname -sm) in
    "Linux x86_64") platform=linux-64 ;;
    "Linux aarch64") platform=linux-aarch64 ;;
    "Darwin x86_64") platform=osx-64 ;;
    "Darwin arm64") platform=osx-arm64 ;;
    *) die "micromamba has no build for $(uname -sm); install conda and run this again" ;;
  esac
  say "Fetching micromamba"
  mkdir -p "$CACHE/bin"
  curl -fsSL -o "$CACHE/bin/micromamba.part" \
    "https://github.com/mamba-org/micromamba-releases/releases/latest/download/micromamba-$platform" ||
    die "cannot fetch micromamba; install it, mamba or conda and run this again"
  chmod +x "$CACHE/bin/micromamba.part"
  mv "$CACHE/bin/micromamba.part" "$CACHE/bin/micromamba"
  echo "$CACHE/bin/micromamba"
}

# conda_install FOLDER PROGRAM PACKAGE: makes $CACHE/FOLDER unless it already holds PROGRAM.
conda_install() {
  local prefix=$CACHE/$1 client
  [ -e "$prefix/$2" ] && return
  client=$(conda_client)
  say "Installing $3"
  rm -rf "$prefix"
  "$client" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$3" >&2
}

# need PROGRAM PACKAGE: puts PROGRAM on the PATH, from conda-forge if the machine lacks it.
need() {
  have "$1" && return
  conda_install "$1" "bin/$1" "$2"
  PATH=$PATH:$CACHE/$1/bin
}

need_java() {
  local major
  major=$(java -version 2>&1 | sed -n 's/.* version "\([0-9]*\).*/\1/p') || true
  [ "${major:-0}" -ge 17 ] && return
  conda_install java lib/jvm/bin/java openjdk=17
  export JAVA_HOME=$CACHE/java/lib/jvm
  PATH=$JAVA_HOME/bin:$PATH
}

# maven_install FOLDER GROUP:ARTIFACT:VERSION...: copies the jars and theirs to $CACHE/FOLDER/libs.
maven_install() {
  local folder=$CACHE/$1 coordinates group artifact version
  shift
  need_java
  [ -d "$folder/libs" ] && return
  need mvn maven
  say "Installing $1"
  mkdir -p "$folder"
  {
    echo '<project><modelVersion>4.0.0</modelVersion>'
    echo '<groupId>dlq</groupId><artifactId>jars</artifactId><version>0</version><dependencies>'
    for coordinates in "$@"; do
      IFS=: read -r group artifact version <<<"$coordinates"
      echo "<dependency><groupId>$group</groupId><artifactId>$artifact</artifactId><version>$version</version></dependency>"
    done
    echo '</dependencies></project>'
  } >"$folder/pom.xml"
  mvn --quiet --batch-mode --file "$folder/pom.xml" dependency:copy-dependencies -DoutputDirectory=libs.part >&2
  mv "$folder/libs.part" "$folder/libs"
}

# Puts a recent enough Rust on the PATH, and keeps build output in the cache.
need_rust() {
  local minor program
  for program in cc make perl; do
    have $program || die "$program is missing; install build-essential, or run xcode-select --install"
  done
  minor=$(cargo --version 2>/dev/null | cut -d. -f2) || true
  if [ "${minor:-0}" -lt 91 ]; then
    conda_install rust bin/cargo 'rust>=1.91'
    PATH=$CACHE/rust/bin:$PATH
  fi
  export CARGO_TARGET_DIR=${CARGO_TARGET_DIR:-$CACHE/target}
}

# conda-forge's prometheus lacks promtool, so it comes from the distribution or from its makers.
need_promtool() {
  local folder=$CACHE/promtool version=3.5.0 platform
  PATH=$PATH:$folder/usr/bin
  have promtool && return
  say "Installing promtool"
  mkdir -p "$folder/usr/bin" "$folder/lists/partial"
  local apt=(apt-get -qq -o "Dir::State::Lists=$folder/lists" -o "Dir::Cache=$folder" -o "APT::Sandbox::User=$(id -un)")
  # Older releases have it in the prometheus package.
  if have apt-get && "${apt[@]}" update &&
    (cd "$folder" && { "${apt[@]}" download promtool 2>/dev/null || "${apt[@]}" download prometheus; }); then
    dpkg-deb --extract "$folder"/*.deb "$folder"
  else
    platform=$(uname -sm | tr '[:upper:] ' '[:lower:]-' | sed 's/x86_64/amd64/; s/aarch64/arm64/')
    curl -fsSL "https://github.com/prometheus/prometheus/releases/download/v$version/prometheus-$version.$platform.tar.gz" |
      tar -xzf - -C "$folder/usr/bin" --strip-components 1 "prometheus-$version.$platform/promtool"
  fi
  rm -rf "$folder/lists" "$folder"/*.deb "$folder"/*.bin
}
