# A Dask scheduler and workers for spicesn's studies. docs/docker.md shows its use.
# Dask runs whatever a client sends it, so the network is internal and no port is published.
name: spicesn

x-spicesn: &spicesn
  image: spicesn
  pull_policy: never
  networks: [cluster]
  user: "${SPICESN_USER:-1000:1000}"
  volumes: ["${SPICESN_WORK:-.}:/work"]

services:
  scheduler:
    <<: *spicesn
    build: { context: .., dockerfile: docker/Dockerfile } # here alone: builds of one tag can collide
    command: dask scheduler --no-dashboard

  worker:
    <<: *spicesn
    command: dask worker tcp://scheduler:8786 --nthreads 1 --no-dashboard
    depends_on: [scheduler]
    deploy: { replicas: 2 }

  client:
    <<: *spicesn
    entrypoint: spicesn
    depends_on: [worker]
    profiles: [client]

networks:
  cluster:
    internal: true
