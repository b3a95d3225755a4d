#!/bin/bash
# Does what the official image's manual says of its entry point. An empty $PGDATA is set up from $POSTGRES_PASSWORD,
# $POSTGRES_USER and $POSTGRES_DB, or the files that the same names with _FILE give, and then from the scripts in
# /docker-entrypoint-initdb.d. Meanwhile the server listens on its socket alone.
set -euo pipefail
shopt -s nullglob

# setting NAME DEFAULT
setting() {
    local file=$1_FILE
    if [[ ${!file:-} ]]; then
        export "$1=$(<"${!file}")"
    else
        export "$1=${!1:-$2}"
    fi
    unset "$file"
}

# initdb insists that its user has a name.
with_a_name() {
    if getent passwd "$EUID" >/dev/null; then
        "$@"
    else
        local users
        users=$(mktemp)
        echo "postgres:x:$EUID:$(id -g)::$PGDATA:/bin/false" >"$users"
        LD_PRELOAD=libnss_wrapper.so NSS_WRAPPER_PASSWD=$users NSS_WRAPPER_GROUP=/etc/group "$@"
    fi
}

sql() { psql --no-psqlrc --set ON_ERROR_STOP=1 --username "$POSTGRES_USER" "$@"; }

set_up() {
    local method=${POSTGRES_HOST_AUTH_METHOD:-scram-sha-256} flags script
    if [[ -z $POSTGRES_PASSWORD && $method != trust ]]; then
        echo "A new database needs POSTGRES_PASSWORD." >&2
        exit 1
    fi
    read -ra flags <<<"$POSTGRES_INITDB_ARGS"
    with_a_name initdb --username "$POSTGRES_USER" --pwfile <(echo "$POSTGRES_PASSWORD") "${flags[@]}"
    echo "host all all all $method" >>"$PGDATA/pg_hba.conf"
    pg_ctl --options "-c listen_addresses=''" --wait start
    [[ $POSTGRES_DB == postgres ]] || sql --dbname postgres --set name="$POSTGRES_DB" <<<'CREATE DATABASE :"name"'
    for script in /docker-entrypoint-initdb.d/*; do
        case $script in
        *.sh) bash "$script" ;;
        *.sql) sql --dbname "$POSTGRES_DB" --file "$script" ;;
        esac
    done
    pg_ctl --mode fast --wait stop
}

[[ $1 != -* ]] || set -- postgres "$@"
[[ $1 == postgres ]] || exec "$@"

setting POSTGRES_PASSWORD ''
setting POSTGRES_USER postgres
setting POSTGRES_DB "$POSTGRES_USER"
setting POSTGRES_INITDB_ARGS ''
mkdir -p "$PGDATA" /var/run/postgresql
chmod 00700 "$PGDATA" || true
if ((EUID == 0)); then
    chown -R postgres "$PGDATA" /var/run/postgresql
    exec setpriv --reuid postgres --regid postgres --init-groups "$0" "$@"
fi
[[ -s $PGDATA/PG_VERSION ]] || set_up
exec "$@"
