services:
  stackhand:
    build: .
    restart: unless-stopped
    # Connections and settings, as NAME=value lines. See docs/gateway.md.
    env_file: stackhand.env
    ports:
      # On a Coolify server, the proxy has 8080. Set GATEWAY_PORT in .env there.
      - "127.0.0.1:${GATEWAY_PORT:-8080}:8080"
    volumes:
      - data:/data
    init: true
    read_only: true
    tmpfs:
      - /tmp
    cap_drop:
      - ALL
    security_opt:
      - no-new-privileges:true
    # Longer than a connection's timeout, so that a write that is on its way reaches the journal.
    stop_grace_period: 60s

volumes:
  data:
