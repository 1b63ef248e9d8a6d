# Set-up that the scripts share. Sourced from the project's root.

has() { command -v "$1" >/dev/null 2>&1; }

fail() {
  echo "$*" >&2
  exit 1
}

# system_install WHAT APT_PACKAGES DNF_PACKAGES PACMAN_PACKAGES BREW_ARGUMENTS
# Asks first, unless this is root or CI.
system_install() {
  local sudo="sudo " command
  [ "$(id -u)" = 0 ] && sudo=""
  if has apt-get; then command="${sudo}apt-get update -qq && ${sudo}env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $2"
  elif has dnf; then command="${sudo}dnf install -y $3"
  elif has pacman; then command="${sudo}pacman -S --needed --noconfirm $4"
  elif has brew; then command="brew install $5"
  else fail "$1 is missing, and no known package manager is here. Install it and run this again."
  fi
  if [ -n "$sudo" ] && [ -z "${CI:-}" ]; then
    [ -t 0 ] || fail "$1 is missing. Install it with: $command"
    read -r -p "$1 is missing. Run \`$command\`? [y/N] " answer
    [[ $answer = [yY]* ]] || fail "Install $1 and run this again."
  fi
  sh -c "$command" >&2
}

find_browser() {
  local name
  for name in chromium chromium-browser google-chrome google-chrome-stable brave-browser microsoft-edge; do
    command -v "$name" && return
  done
  for name in Chromium "Google Chrome" "Brave Browser" "Microsoft Edge"; do
    command -v "/Applications/$name.app/Contents/MacOS/$name" && return
  done
  return 1
}

find_firefox() {
  command -v firefox-esr || command -v firefox || command -v /Applications/Firefox.app/Contents/MacOS/firefox
}

need_rust() {
  has cargo || fail "Rust is missing. Install it from https://rustup.rs and run this again."
  has cc || system_install "A C linker" build-essential gcc base-devel gcc
}

need_browser() {
  find_browser >/dev/null || system_install "A browser" chromium chromium chromium "--cask google-chrome"
}

# npm_install FOLDER installs its packages, unless they are there already.
npm_install() {
  has npm || system_install "Node.js" "nodejs npm" "nodejs npm" "nodejs npm" node
  node -e 'process.exit(parseInt(process.versions.node) >= 20 ? 0 : 1)' || fail "The tests need Node.js 20 or later."
  cmp -s "$1/package.json" "$1/node_modules/.installed" && return
  npm install --prefix "$1" --ignore-scripts --legacy-peer-deps --no-audit --no-fund --loglevel error
  cp "$1/package.json" "$1/node_modules/.installed"
}

# conda_install NAME PACKAGE... installs from conda-forge, once, and prints the folder of the programs.
conda_install() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/tabwire-$1
  [ -d "$prefix/bin" ] || micromamba create -y -q -p "$prefix" -c conda-forge --override-channels "${@:2}" >&2 || return
  echo "$prefix/bin"
}

# Prints the path of a Node.js that the conformance suite runs on.
newer_node() {
  node -e 'process.exit(parseInt(process.versions.node) >= 22 ? 0 : 1)' && command -v node && return
  has micromamba || fail "The conformance suite needs Node.js 22 or later. Install that, or micromamba."
  echo "$(conda_install node 'nodejs>=22')/node"
}

# pip_install NAME PACKAGE installs into target/NAME, once.
pip_install() {
  [ "$(cat "target/$1/installed" 2>/dev/null)" = "$2" ] && return
  python3 -c 'import ensurepip' 2>/dev/null || system_install Python python3-venv python3 python python
  python3 -m venv "target/$1"
  "target/$1/bin/pip" install --quiet --disable-pip-version-check "$2"
  echo "$2" >"target/$1/installed"
}

need_gitea() {
  GITEA=${GITEA:-$(command -v gitea || echo "$(conda_install gitea gitea git)/gitea")}
  export GITEA
}
