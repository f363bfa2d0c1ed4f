#!/bin/sh
# Runs imgpipe as a Slurm job array, with a shard for each task:
#
#   sbatch --array=0-15 [--gres=gpu:1] imgpipe.sbatch IN OUT --ops CHAIN [options]
#
# A task that is requeued or submitted again goes on where it stopped. To run only some of the
# tasks, say how many there are in all: SHARDS=16 sbatch --array=3,7 ...
#
#SBATCH --job-name=imgpipe
#SBATCH --array=0-7
#SBATCH --ntasks=1
#SBATCH --cpus-per-task=8
#SBATCH --mem=6G
#SBATCH --requeue
#SBATCH --output=imgpipe-%A_%a.log
#SBATCH --open-mode=append
set -eu

shard=${SLURM_ARRAY_TASK_ID:?submit this script with sbatch}
shards=${SHARDS:-$SLURM_ARRAY_TASK_COUNT}
if [ "$SLURM_ARRAY_TASK_MAX" -ge "$shards" ]; then
    echo "imgpipe.sbatch: number the tasks from 0 to N-1, or set SHARDS to N" >&2
    exit 2
fi

# Never auto: a task must not leave its own GPU idle, nor take one that it was not given.
[ -n "${SLURM_JOB_GPUS:-}" ] && device=cuda || device=cpu

echo "imgpipe.sbatch: shard $shard/$shards on $(uname -n), $device," \
    "attempt $((${SLURM_RESTART_COUNT:-0} + 1))" >&2
exec imgpipe --shard "$shard/$shards" --resume --device "$device" \
    --jobs "$SLURM_CPUS_PER_TASK" "$@"
