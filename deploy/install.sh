#!/bin/bash
# Installs, upgrades or removes the Chameleon sensor. See docs/install.md, or run it with --help.
#
# Each version is a virtual environment of its own under /opt/chameleon/releases. `current` names
# the one that the service runs, and `proven` the last one that was seen to start. They differ only
# during an upgrade, so a run that finds them apart knows that the last one was cut short.
set -euo pipefail
umask 022

# Tests install under a scratch folder, with stand-ins for systemctl and the account tools.
ROOT=${CHAMELEON_INSTALL_ROOT:-}
SETTLE_SECONDS=${CHAMELEON_SETTLE_SECONDS:-5}

SOURCE=$(dirname "$(dirname "$(readlink -f "$0")")")
PYTHON=${CHAMELEON_PYTHON:-python3.14}
SERVICE=chameleon-sensor.service
PREFIX=$ROOT/opt/chameleon
CONFIG=$ROOT/etc/chameleon/chameleon.toml
STATE=$ROOT/var/lib/chameleon
UNIT=$ROOT/etc/systemd/system/$SERVICE
COMMAND=$ROOT/usr/local/bin/chameleon-sensor
SAVED=$PREFIX/saved
RESTORING=$PREFIX/restoring

usage() {
    cat <<'TEXT'
Usage: sudo deploy/install.sh [--wheels DIR] [--log PATH] [--network PREFIX]...
       sudo deploy/install.sh --remove [--purge]

Installs or upgrades the sensor and starts it. Asks nothing, and is safe to repeat.
The last line of output starts with "changed:" or "unchanged:".

  --wheels DIR      install from this folder of wheels, with no compiler and no package index
  --log PATH        Zeek's conn.log (default: found in the usual places)
  --network PREFIX  a LAN prefix, IPv4 or IPv6; repeat it (default: read from the interfaces)
  --remove          remove the program; keep its configuration and state
  --purge           with --remove: delete the configuration, the state and the user too
TEXT
}

fail() {
    echo "install.sh: $*" >&2
    exit 1
}

has_user() { getent passwd chameleon >/dev/null; }

# Points the link $1 at the release $2, in one step.
point() {
    ln -sfn "releases/$2" "$PREFIX/link.new"
    mv -T "$PREFIX/link.new" "$PREFIX/$1"
    sync "$PREFIX"
}

release_of() { basename "$(readlink "$PREFIX/$1" || true)"; }

check_machine() {
    case $(dpkg --print-architecture 2>/dev/null) in
        arm64 | amd64) ;;
        *) fail "this needs 64-bit Raspberry Pi OS or Debian: onnxruntime has no 32-bit build" ;;
    esac
    local needed=(iproute2) missing=() package home
    home=$("$PYTHON" -c 'import os, sys; sys.version_info < (3, 14) or print(os.path.realpath(sys.base_prefix))' || :)
    [[ $home ]] || fail "this needs Python 3.14: put python3.14 on root's PATH, or its path in CHAMELEON_PYTHON"
    case $home/ in
        "$ROOT"/home/* | "$ROOT"/root/*) fail "the service needs a Python outside the home folders, unlike $home" ;;
        /usr/) # Debian's own, which comes in parts
            needed+=(python3-pip)
            [[ $wheels ]] || needed+=(python3-dev)
            ;;
    esac
    [[ $wheels ]] || needed+=(gcc libc6-dev)
    for package in "${needed[@]}"; do
        [[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    if ((${#missing[@]})); then
        echo "Installing ${missing[*]}"
        { apt-get update -qq && DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends \
            -o DPkg::Lock::Timeout=300 "${missing[@]}"; } </dev/null >/dev/null ||
            fail "apt could not install ${missing[*]}"
    fi
}

# The files that make the package, without what a developer's build leaves among them.
source_files() {
    (cd "$SOURCE" && shopt -s nullglob && find pyproject.toml setup.py README* LICENSE* sensor trainer -type f \
        ! -name '*.so' ! -name '*.pyc' ! -path '*.egg-info/*' -print0) | LC_ALL=C sort -z
}

# A release is named by what goes into it, Python included: another version or place needs a new one.
release_name() {
    {
        "$PYTHON" -c 'import sys; print(sys.version_info[:2], sys.base_prefix)'
        cat "$SOURCE/systemd/$SERVICE"
        if [[ $wheels ]]; then
            (cd "$wheels" && LC_ALL=C && sha256sum -- *.whl)
        else
            source_files | (cd "$SOURCE" && xargs -0 sha256sum)
        fi
    } | sha256sum | cut -c1-12
}

build_release() {
    local folder=$PREFIX/releases/$1 from
    [[ ! -e $folder/$SERVICE ]] || return 0
    echo "Building release $1"
    rm -rf "$folder"
    "$PYTHON" -m venv --without-pip "$folder"
    if [[ $wheels ]]; then
        from=(--no-index --find-links "$wheels" "${ours[0]}[notify]")
    else
        echo "Compiling takes some minutes; --wheels skips it"
        mkdir "$scratch/source"
        source_files | (cd "$SOURCE" && xargs -0 cp --parents -t "$scratch/source")
        from=("$scratch/source[notify]")
    fi
    if ! "$PYTHON" -m pip --python "$folder/bin/python" install --quiet --no-input --no-cache-dir \
        --disable-pip-version-check --only-binary :all: "${from[@]}"; then
        rm -rf "$folder"
        fail "pip could not install the sensor (see above); the installed version is untouched"
    fi
    # The unit goes in last and marks the release as whole, so the rest must be on the disk first.
    sync -f "$folder"
    install -m 644 "$SOURCE/systemd/$SERVICE" "$folder/$SERVICE"
}

join_group() {
    [[ " $(id -nG chameleon) " != *" $1 "* ]] || return 0
    echo "Adding the user chameleon to the group $1, to read Zeek's logs"
    usermod -aG "$1" chameleon
    joined=yes
}

# Joins the group of each step on the way to $1 that only its group may read. Never root's.
join_groups_of() {
    local path=$1 group
    while [[ $path == /?* ]]; do
        group=$(stat -Lc %G "$path" 2>/dev/null || echo root)
        if [[ $group != root && $group != UNKNOWN && $(stat -Lc %A "$path") == ????r??--- ]]; then
            join_group "$group"
        fi
        path=$(dirname "$path")
    done
}

activate() {
    point current "$1"
    install -D -m 644 "$PREFIX/current/$SERVICE" "$UNIT"
    systemctl daemon-reload
}

# Starting returns once the sensor says that it is ready. It must then stay up, as the same process.
starts() {
    local pid
    systemctl restart "$SERVICE" || return 1
    pid=$(systemctl show -P MainPID "$SERVICE")
    sleep "$SETTLE_SECONDS"
    systemctl is-active --quiet "$SERVICE" && [[ $(systemctl show -P MainPID "$SERVICE") == "$pid" ]]
}

# A new version may convert the state to a format that the old one refuses, so keep a copy.
save() {
    rm -rf "$SAVED" "$SAVED.new"
    mkdir -m 700 "$SAVED.new"
    [[ ! -e $CONFIG ]] || cp -a "$CONFIG" "$SAVED.new/config" || return 1
    [[ ! -d $STATE ]] || cp -a "$STATE/." "$SAVED.new/state" || return 1
    sync -f "$SAVED.new"
    mv -T "$SAVED.new" "$SAVED"
}

# Zeek's log is the journal: the old version reads again whatever the new one had scored.
# The copy is RESTORING until it is all back, so that the next run finishes what a power cut stopped.
go_back() {
    [[ -d $RESTORING ]] || mv -T "$SAVED" "$RESTORING"
    sync "$PREFIX"
    systemctl stop "$SERVICE"
    [[ ! -e $RESTORING/config ]] || cp -a "$RESTORING/config" "$CONFIG"
    if [[ -d $RESTORING/state ]]; then
        # Zeek would take a restored file of notices for a new one, and repeat them all.
        rm -f "$RESTORING"/state/notices.jsonl*
        find "$STATE/" -mindepth 1 ! -name 'notices.jsonl*' -delete
        cp -a "$RESTORING/state/." "$STATE"
    fi
    activate "$(release_of proven)"
    sync
    mv -T "$RESTORING" "$SAVED"
}

prune() {
    find "$PREFIX/releases" -mindepth 1 -maxdepth 1 ! -name "$(release_of current)" -exec rm -rf {} +
    rm -rf "$SAVED"
}

install_sensor() {
    local release proven log joined='' draft=$scratch/chameleon.toml
    check_machine
    release=$(release_name)
    [[ ! -d $RESTORING ]] || go_back
    if [[ -e $PREFIX/current && $(release_of current) != "$(release_of proven)" ]] &&
        systemctl is-active --quiet "$SERVICE"; then
        point proven "$(release_of current)" # the last run was cut short, but its version works
    fi
    proven=$(release_of proven)
    mkdir -p "$PREFIX/releases"
    build_release "$release"

    # The new version judges the settings while the old one still runs.
    log=$("$PREFIX/releases/$release/bin/python" "$SOURCE/deploy/configure.py" "$CONFIG" "$draft" "${settings[@]}") ||
        fail "the settings were refused (see above); the installed version is untouched"

    groupadd --force --system chameleon
    has_user || useradd --system -g chameleon --no-create-home --home-dir "$STATE" --shell /usr/sbin/nologin chameleon
    # Zeek's packages make their group before there is any log.
    ! getent group zeek >/dev/null || join_group zeek
    join_groups_of "$log"
    join_groups_of "$(readlink -m "$log")"
    mkdir -p "$(dirname "$COMMAND")"
    ln -sfn "$PREFIX/current/bin/chameleon-sensor" "$COMMAND"

    if [[ $release == "$proven" && $release == "$(release_of current)" && -z $joined ]] &&
        cmp -s "$draft" "$CONFIG" && cmp -s "$PREFIX/current/$SERVICE" "$UNIT" &&
        systemctl is-enabled --quiet "$SERVICE" && systemctl is-active --quiet "$SERVICE"; then
        echo "unchanged: release $release is running"
        return
    fi

    if [[ $proven ]]; then
        [[ ! -e $UNIT ]] || systemctl stop "$SERVICE"
        save || {
            rm -rf "$SAVED.new"
            systemctl start "$SERVICE"
            fail "no room to copy $STATE to $PREFIX before upgrading; the installed version is untouched"
        }
    fi
    # The settings can hold notification passwords.
    if ! cmp -s "$draft" "$CONFIG"; then
        install -D -m 640 "$draft" "$CONFIG.new"
        chgrp chameleon "$CONFIG.new"
        sync "$CONFIG.new"
        mv -T "$CONFIG.new" "$CONFIG"
    fi
    activate "$release"
    systemctl enable --quiet "$SERVICE"

    if starts; then
        point proven "$release"
        prune
        echo "changed: release $release is running and follows $log; check it with: sudo chameleon-sensor doctor"
        return
    fi
    journalctl --no-pager -n 15 -u "$SERVICE" >&2 || true
    if [[ -z $proven ]]; then
        systemctl disable --quiet --now "$SERVICE"
        fail "the sensor did not start (see above), and there is no earlier version to go back to"
    fi
    go_back
    prune
    starts || fail "release $release did not start (see above), and nor does the earlier one, $proven"
    fail "release $release did not start (see above); went back to $proven, which is running"
}

remove_sensor() {
    local paths=("$PREFIX" "$UNIT" "$COMMAND") path outcome=unchanged kept="; kept $CONFIG and $STATE"
    [[ ! -e $UNIT ]] || systemctl disable --quiet --now "$SERVICE"
    if [[ $purge ]]; then
        paths+=("$(dirname "$CONFIG")" "$STATE" "$UNIT.d")
        kept=
        ! has_user || { userdel chameleon && outcome=changed; } || fail "could not delete the user chameleon"
        ! getent group chameleon >/dev/null || groupdel chameleon
    fi
    for path in "${paths[@]}"; do
        [[ ! -e $path && ! -L $path ]] || outcome=changed
        rm -rf "$path"
    done
    systemctl daemon-reload
    echo "$outcome: the sensor is removed$kept"
}

wheels='' remove='' purge='' settings=()
while (($#)); do
    case $1 in
        --wheels=* | --log=* | --network=*) set -- "${1%%=*}" "${1#*=}" "${@:2}" && continue ;;
        --wheels | --log | --network)
            [[ ${2:-} ]] || fail "$1 needs a value"
            if [[ $1 == --wheels ]]; then wheels=$(readlink -m -- "$2"); else settings+=("$1=$2"); fi
            shift
            ;;
        --remove) remove=yes ;;
        --purge) purge=yes ;;
        -h | --help) usage && exit ;;
        *) fail "unknown argument $1; see --help" ;;
    esac
    shift
done
[[ $remove || -z $purge ]] || fail "--purge goes with --remove"
if [[ $wheels ]]; then
    ours=("$wheels"/chameleon_ids-*.whl)
    [[ -f ${ours[0]} && ${#ours[@]} == 1 ]] || fail "$wheels must hold exactly one chameleon_ids-*.whl"
fi
[[ $ROOT || $EUID == 0 ]] || fail "run it as root, with sudo"
[[ -d $ROOT/run/systemd/system ]] || fail "systemd is not running here; see docs/install.md for running without it"

exec 9>"$ROOT/run/chameleon-install.lock"
flock --nonblock 9 || fail "another install.sh is running"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
if [[ $remove ]]; then remove_sensor; else install_sensor; fi
