#!/bin/sh
# Whatever tests are named, it logs in over TCP with an account of its own, as the official image's script does.
exec mariadb --defaults-extra-file=/var/lib/mysql/.my-healthcheck.cnf --host 127.0.0.1 --execute "SELECT 1" >/dev/null
