#!/bin/sh
# Usage: restore.sh FOLDER
# The database is as new as this pod, so it is waited for. The restore waits for the store by itself.
set -eu
until pg_isready --quiet --dbname "$FFDL_DATABASE_URL"; do
    sleep 1
done
exec ffdl-server restore "$1"
