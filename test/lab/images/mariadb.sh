#!/bin/sh
# Behaves as the official image documents: the variables and the init scripts apply only to an empty data folder.
set -eu
case $1 in -*) set -- mariadbd "$@" ;; esac
[ "$1" = mariadbd ] || exec "$@"

data=/var/lib/mysql
if [ "$(id -u)" = 0 ]; then
  mkdir -p $data /run/mysqld
  chown -R mysql:mysql $data /run/mysqld
  exec /usr/local/bin/setpriv --reuid mysql --regid mysql --clear-groups "$0" "$@"
fi
[ ! -d $data/mysql ] || exec "$@"

root_password=${MARIADB_ROOT_PASSWORD:-${MYSQL_ROOT_PASSWORD:-}}
database=${MARIADB_DATABASE:-${MYSQL_DATABASE:-}}
user=${MARIADB_USER:-${MYSQL_USER:-}}
password=${MARIADB_PASSWORD:-${MYSQL_PASSWORD:-}}
if [ -z "$root_password${MARIADB_ALLOW_EMPTY_ROOT_PASSWORD:-}" ]; then
  echo "The data folder is empty and there is no password. Set MARIADB_ROOT_PASSWORD." >&2
  exit 1
fi

quote() { printf "'%s'" "$(printf %s "$1" | sed "s/[\\\\']/\\\\&/g")"; }
health_password=$(head -c 32 /dev/urandom | md5sum | cut -c 1-32)
{
  echo "CREATE DATABASE mysql;"
  echo "USE mysql;"
  echo "SET @auth_root_socket = NULL;"
  cat /usr/share/mysql/mysql_system_tables.sql /usr/share/mysql/mysql_performance_tables.sql \
    /usr/share/mysql/mysql_system_tables_data.sql
  echo "DELETE FROM global_priv WHERE User <> 'mariadb.sys' AND Host <> 'localhost';"
  echo "FLUSH PRIVILEGES;"
  for host in localhost %; do
    printf '%s\n' "GRANT ALL ON *.* TO root@'$host' IDENTIFIED BY $(quote "$root_password") WITH GRANT OPTION;"
  done
  for host in localhost 127.0.0.1 ::1; do
    echo "CREATE USER healthcheck@'$host' IDENTIFIED BY '$health_password';"
  done
  [ -z "$database" ] || echo "CREATE DATABASE \`$database\`;"
  if [ -n "$user" ] && [ -n "$password" ]; then
    printf '%s\n' "CREATE USER $(quote "$user")@'%' IDENTIFIED BY $(quote "$password");"
    [ -z "$database" ] || echo "GRANT ALL ON \`$database\`.* TO $(quote "$user")@'%';"
  fi
} | "$@" --bootstrap --log-warnings=0
(umask 077 && printf '[client]\nuser=healthcheck\npassword=%s\n' "$health_password" >$data/.my-healthcheck.cnf)
[ -d /docker-entrypoint-initdb.d ] || exec "$@"

# Until the scripts have run, only the local socket answers.
"$@" --skip-networking &
server=$!
sql() { MYSQL_PWD=$root_password mariadb --user root ${database:+--database "$database"}; }
until echo "SELECT 1" | sql >/dev/null 2>&1; do
  kill -0 $server
  sleep 0.05
done
for script in /docker-entrypoint-initdb.d/*; do
  case $script in
    *.sh) if [ -x "$script" ]; then "$script"; else . "$script"; fi ;;
    *.sql) sql <"$script" ;;
    *.sql.gz) zcat "$script" | sql ;;
  esac
done
kill $server
wait $server
exec "$@"
