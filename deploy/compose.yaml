# Put DISCORD_TOKEN or the Slack tokens, and any CHIMEIN_ settings, in deploy/chimein.env.
services:
  chimein:
    build: ..
    env_file: chimein.env
    restart: unless-stopped
    init: true
    stop_grace_period: 30s
    read_only: true
    tmpfs: [/tmp]
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["data:/data"]

volumes:
  data:
