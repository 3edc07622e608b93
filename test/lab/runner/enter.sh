# Usage: enter.sh NODE_PREFIX COMMAND...
# The first process in the lab's namespaces. It moves to a root in memory, in which only the project is the
# machine's own and writable, so that whatever a test or a container writes elsewhere goes with the run.
set -eu
[ $$ = 1 ] || { echo "enter.sh must be the first process of a PID namespace. Run: npm run test:lab" >&2; exit 1; }
node_prefix=$1
shift
project=$PWD
root=/run

# share ro|rw FOLDER
share() {
  mkdir -p "$root$2"
  mount --no-mtab --rbind -o "$1" "$2" "$root$2"
}

mount --no-mtab -t tmpfs -o mode=755 lab $root
cd $root
mkdir -p data proc root run/lab/bin sys var/lib
mkdir -m 1777 tmp var/tmp run/lock
ln -s /run var/run
cp -a /etc etc
for folder in /bin /sbin /lib* /usr /var/lib/dpkg "$node_prefix" ${STACKHAND_SPECS:+"$STACKHAND_SPECS"}; do
  if [ -L "$folder" ]; then cp -P --parents "$folder" .; else share ro "$folder"; fi
done
for folder in "$project" "$project/node_modules" "$project/.tools"; do share rw "$(realpath "$folder")"; done
[ ! -d "$LAB_NPM_CACHE" ] || share ro "$LAB_NPM_CACHE"
share rw /dev
mount --no-mtab -t tmpfs shm dev/shm
mount --no-mtab -t proc proc proc
mount --no-mtab -t sysfs sysfs sys
share rw /sys/fs/cgroup

pivot_root . .
umount --no-mtab --lazy .
mount --make-rshared /
cd "$project"

# /etc/docker holds the machine's settings, and resolv.conf may be a link into the machine's /run.
rm -rf /etc/docker /etc/resolv.conf
echo "nameserver 127.0.0.1" >/etc/resolv.conf
echo "hosts: files dns" >/etc/nsswitch.conf
echo "127.0.0.1 localhost lab" >/etc/hosts
hostname lab
ip link set lo up

mkdir -p /root/.docker/cli-plugins
ln -s "$project/.tools/lab/bin/docker-compose" /root/.docker/cli-plugins/
ln -s "$project/.tools/lab/bin/docker-compose" /run/lab/bin/
ln -s "$1" /run/lab/bin/node

# The shell stays, to reap orphans. When it ends, the kernel kills every other process of the namespace.
trap 'sh test/lab/runner/thaw-cgroups.sh "$LAB_CGROUP"' EXIT
"$@"
