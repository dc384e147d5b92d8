# On Linux, for a model server that listens only on this host's loopback, as Ollama does.
services:
  chimein:
    network_mode: host
    ports: !reset []
    extra_hosts: !reset []
    environment:
      CHIMEIN_MONITOR__HOST: 127.0.0.1
      CHIMEIN_SLACK__HOST: 127.0.0.1
      CHIMEIN_SLACK__PORT: ${SLACK_PORT:-3000}
