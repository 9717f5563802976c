# docker compose up: Stook on port 8050. Settings go in a file named .env; see docs/server.md.

x-image: &image
  build: .
  init: true
  restart: unless-stopped
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

# Whoever reaches a Dask port can run code, so the cluster has a network with no way in or out.
x-cluster: &cluster
  <<: *image
  profiles: [dask]
  networks: [cluster]
  healthcheck: { disable: true }

services:
  stook:
    <<: *image
    ports: ["${STOOK_PUBLISH:-8050}:8050"]
    volumes: ["workspace:/data"]
    networks: [default, cluster]
    environment:
      STOOK_URL: ${STOOK_URL:-}
      STOOK_JOBS: ${STOOK_JOBS:-}
      STOOK_CACHE_GB: ${STOOK_CACHE_GB:-}
      STOOK_DASK: ${STOOK_DASK:-}
      WEB_CONCURRENCY: ${WEB_CONCURRENCY:-2}

  scheduler:
    <<: *cluster
    command: [dask, scheduler, --port, "8786", --no-dashboard]

  worker:
    <<: *cluster
    command: [dask, worker, "tcp://scheduler:8786", --nthreads, "1", --no-dashboard]
    depends_on: [scheduler]
    deploy: { replicas: 2 }

networks:
  cluster: { internal: true }

volumes:
  workspace:
