# Put DISCORD_TOKEN or the Slack tokens, and any CHIMEIN_ settings, in deploy/chimein.env.
services:
  chimein:
    build: ..
    env_file: chimein.env
    environment:
      # For Slack's events by HTTP. Within the container, loopback is out of a proxy's reach.
      CHIMEIN_SLACK__HOST: 0.0.0.0
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    # With Docker Desktop, a model server on this host is at http://host.docker.internal:11434/v1,
    # say. On Linux, add compose.host.yaml and use 127.0.0.1.
    extra_hosts: ["host.docker.internal:host-gateway"]
    ports:
      - "127.0.0.1:9464:9464"
      - "127.0.0.1:${SLACK_PORT:-3000}:3000"
    volumes:
      - data:/data
      # To answer from it, put CHIMEIN_DOCS='[{"folder": "/docs", "servers": ["*"]}]' in chimein.env.
      - ${DOCS_FOLDER:-./docs}:/docs:ro

volumes:
  data:
