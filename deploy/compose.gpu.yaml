# docker compose -f deploy/compose.yaml -f deploy/compose.gpu.yaml up -d
services:
  chimein:
    build:
      context: ..
      args:
        TORCH_INDEX: https://pypi.org/simple
    deploy:
      resources:
        reservations:
          devices:
            - driver: nvidia
              count: 1
              capabilities: [gpu]
