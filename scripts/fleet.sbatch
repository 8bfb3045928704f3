#!/usr/bin/env bash
# Measures every node of a Slurm job into one shared folder, and reports on the fleet.
#
#   sbatch --nodes=64 scripts/fleet.sbatch results/before                 # names the sick nodes
#   sbatch --nodes=64 scripts/fleet.sbatch results/after results/before   # gates the upgrade
#
# accelbench must be in PATH on every node. Add what your site needs to be given its GPUs, such
# as --partition and --gpus-per-node, and pin the same nodes both times with --nodelist.
# RUN_FLAGS is passed to "accelbench run".
#
#SBATCH --job-name=accelbench
#SBATCH --exclusive
#SBATCH --ntasks-per-node=1
#SBATCH --time=30
#SBATCH --no-kill
set -uf

new=${1:?usage: sbatch --nodes=N fleet.sbatch NEW_DIR [OLD_DIR]}
old=${2:-}
mkdir -p "$new" || exit 2

# A node with a fault exits with 1, which must not end the others: fleet reports it.
# Ping-pong needs two cores, so the task is given all of its node's.
read -ra run_flags <<<"${RUN_FLAGS:-}"
srun --kill-on-bad-exit=0 --wait=0 --cpu-bind=none --output=/dev/null accelbench run "${run_flags[@]}" -o "$new"

exec accelbench fleet ${old:+"$old"} "$new" -o "${new%/}-report"
