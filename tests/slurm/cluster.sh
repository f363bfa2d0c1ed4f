# A Slurm cluster of one node. It listens on loopback only, and all that it keeps is in $work.
# shellcheck shell=sh disable=SC2154 # tests/slurm/run sets work

PATH=$PATH:/usr/sbin:/sbin
export SLURM_CONF="$work/slurm.conf"
node=$(uname -n) node=${node%%.*}
daemons=

write_configuration() {
    cat >"$SLURM_CONF" <<EOF
ClusterName=imgpipe
SlurmctldHost=$node($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$(id -un)
SlurmdUser=$(id -un)
AuthType=auth/munge
AuthInfo=socket=$work/munge.socket,cred_expire=5
StateSaveLocation=$work/state
SlurmdSpoolDir=$work/spool
SlurmctldPidFile=$work/slurmctld.pid
SlurmdPidFile=$work/slurmd.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
GresTypes=gpu
NodeName=$node NodeAddr=$address CPUs=4 RealMemory=32000 Gres=gpu:2
PartitionName=all Nodes=ALL Default=YES State=UP
EOF
    # Slurm takes any device file for a GPU.
    printf 'Name=gpu File=%s\n' /dev/zero /dev/full >"$work/gres.conf"
}

# daemon NAME ARGUMENT...
daemon() {
    "$@" >"$work/$1.log" 2>&1 &
    daemons="$! $daemons"
}

listeners() {
    ss -Hltunp | grep -E "pid=($(echo "${daemons% }" | tr ' ' '|'))," | awk '{ print $5 }' | sort
}

has_listeners() {
    [ "$(listeners | wc -l)" -ge 2 ]
}

node_is_idle() {
    [ "$(sinfo -ho %t)" = idle ]
}

queue_is_empty() {
    queue=$(squeue -h) && [ -z "$queue" ]
}

cluster_start() {
    # Short of every address, Slurm can listen only on that of the machine's name.
    address=$(getent ahostsv4 "$(uname -n)" | awk 'NR == 1 { print $1 }')
    [ "${address%%.*}" = 127 ] ||
        die "the name $(uname -n) is not on loopback; docs/testing.md says what to do"
    port=16817
    while [ -n "$(ss -Htan "sport = :$port or sport = :$((port + 1))")" ]; do
        port=$((port + 2))
    done
    mkdir "$work/state" "$work/spool"
    write_configuration

    # --force lets the socket lie in a folder that no other user can enter.
    mungekey --create --keyfile="$work/munge.key"
    daemon munged --foreground --force --key-file="$work/munge.key" --socket="$work/munge.socket" \
        --pid-file="$work/munged.pid" --seed-file="$work/munge.seed"
    await "munged" test -S "$work/munge.socket"
    daemon slurmctld -D
    daemon slurmd -D -N "$node"
    await "Slurm to listen" has_listeners
    [ "$(listeners | xargs)" = "$address:$port $address:$((port + 1))" ] ||
        die "Slurm listens on $(listeners | xargs)"
    await "the node" node_is_idle
    cluster_is_up=yes
    echo "Slurm listens on $(listeners | xargs) and nowhere else."
}

cluster_stop() {
    if [ -n "${cluster_is_up:-}" ]; then
        scancel --partition=all
        (await "the jobs to end" queue_is_empty) || :
    fi
    for pid in $daemons; do
        kill "$pid" 2>/dev/null || :
        wait "$pid" || :
    done
}
