#!/bin/sh
# Usage: private_root.sh DIR FOLDER...
# As the first process of new namespaces, moves into a copy-on-write view of this machine, which ends
# with its input. The FOLDERs are there too, read-only. Of the kernel's settings, only those of its
# own network can be changed.
set -eu
mount -t tmpfs none "$1"
cd "$1"
shift
mkdir upper work root
mount -t overlay none -o lowerdir=/,upperdir=upper,workdir=work root
cd root
for dir in dev run tmp home mnt; do
    mount -t tmpfs -o mode=755 none $dir
done
chmod 1777 tmp
for device in null zero random urandom; do
    touch dev/$device
    mount --bind /dev/$device dev/$device
done
mount -t proc none proc
mount --bind proc/sys/net proc/sys/net
mount --rbind -o ro proc/sys proc/sys
for folder; do
    mkdir -p ".$folder"
    mount --bind -o ro "$folder" ".$folder"
done
ip link set lo up
pivot_root . .
umount -l .
cd /
echo ready
# Unlike cat, the shell reaps the daemons that it inherits.
read -r _ || :
