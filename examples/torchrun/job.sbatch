#!/bin/bash
#SBATCH --nodes=2
#SBATCH --ntasks-per-node=1
#SBATCH --gpus-per-node=4

# Once, on the login node, with the environment active:  cudafix install
# The compute nodes then need no network.
head_node=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | head -n 1)
srun torchrun --nnodes "$SLURM_NNODES" --nproc-per-node "$SLURM_GPUS_PER_NODE" \
  --rdzv-backend c10d --rdzv-endpoint "$head_node:${MASTER_PORT:-29500}" --rdzv-id "$SLURM_JOB_ID" ranks.py
