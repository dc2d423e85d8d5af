#!/bin/bash
# A flood on two nodes of four GPUs, with a rank for each GPU:
#   sbatch examples/flood.slurm CASE.toml OUTPUT_DIR
# Two minutes before its time is up, the run writes a checkpoint and stops. Submit the same line
# again to continue, on as many nodes as you like. Add your site's partition, account and modules.

#SBATCH --job-name=skerry
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#SBATCH --cpus-per-task=8
#SBATCH --time=04:00:00
#SBATCH --signal=TERM@120

set -eu
case_file=${1:?name the case file} output_dir=${2:?name the output folder}
export OMP_NUM_THREADS=$SLURM_CPUS_PER_TASK

command=(skerry mesh run "$case_file" --output-dir "$output_dir")
if [ -f "$output_dir/checkpoint.nc" ]; then
  command+=(--restart "$output_dir/checkpoint.nc")
fi
srun --cpus-per-task="$SLURM_CPUS_PER_TASK" "${command[@]}"
