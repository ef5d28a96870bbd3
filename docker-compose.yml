# docker compose up --build --detach --wait
# docker compose exec api cat /data/admin.key    # the first key
#
# With a Dask cluster:
# SECATEUR_DASK=tcp://scheduler:8786 docker compose --profile dask up --build --detach

x-secateur: &secateur
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 40s

services:
  api:
    <<: *secateur
    command: [secateur, serve, --train-workers, "0"]
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

  worker:
    <<: *secateur
    command: [secateur, worker]
    environment:
      SECATEUR_DASK: ${SECATEUR_DASK:-}
    networks: [cluster]
    volumes: ["data:/data"]
    depends_on: [api]
    healthcheck: {disable: true}

  # Dask runs any client's code, so its ports stay on a network of their own.
  scheduler:
    <<: *secateur
    profiles: [dask]
    command: [dask, scheduler, --no-dashboard]
    networks: [cluster]
    healthcheck: {disable: true}

  dask-worker:
    <<: *secateur
    profiles: [dask]
    command: [dask, worker, "tcp://scheduler:8786", --no-dashboard]
    scale: 2
    networks: [cluster]
    volumes: ["data:/data:ro"]
    depends_on: [scheduler]
    healthcheck: {disable: true}

networks:
  cluster: {internal: true}

volumes:
  data:
