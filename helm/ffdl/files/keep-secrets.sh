#!/bin/sh
# Copies the secrets with which the database is made onto its volume, once, so that no wrong ones can replace them.
set -eu
cd /volume
[ ! -d ffdl-secrets ] || exit 0
umask 077
mkdir -p ffdl-secrets.new
printf %s "$ADMIN_PASSWORD" >ffdl-secrets.new/admin-password
printf %s "$DATABASE_PASSWORD" >ffdl-secrets.new/database-password
printf %s "$SECRET_KEY" >ffdl-secrets.new/secret-key
sync ffdl-secrets.new/*
mv ffdl-secrets.new ffdl-secrets
