# Floortwin with PostgreSQL and Mosquitto. There are no default passwords, so make them first:
#
#   sh deploy/make-secrets.sh && docker compose up --build --detach
#
# Only this machine can connect until FLOORTWIN_BIND or MQTT_BIND in .env names another of its addresses.
# Neither port has TLS of its own.
name: floortwin

x-service: &service
  restart: unless-stopped
  logging:
    driver: local # which rotates its files

services:
  twin:
    <<: *service
    build: .
    init: true
    cap_drop: [ALL]
    security_opt: ["no-new-privileges:true"]
    environment:
      FLOORTWIN_TOKEN: ${FLOORTWIN_TOKEN:?run deploy/make-secrets.sh}
      FLOORTWIN_LOG: ${FLOORTWIN_LOG:-info}
      FLOORTWIN_MQTT: mqtt://twin:${MQTT_TWIN_PASSWORD:?run deploy/make-secrets.sh}@broker
      DATABASE_URL: postgresql://floortwin@database/floortwin
      PGPASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets.sh}
    ports: ["${FLOORTWIN_BIND:-127.0.0.1}:${FLOORTWIN_PORT:-8050}:8050"]
    volumes: ["twin:/data"]
    networks: [default, database]
    depends_on:
      database: { condition: service_healthy }
      broker: { condition: service_started }

  database:
    <<: *service
    image: postgres:15
    environment:
      POSTGRES_USER: floortwin
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?run deploy/make-secrets.sh}
    volumes: ["database:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      # By TCP, as the server that sets the database up listens only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=floortwin]
      interval: 5s
      retries: 20

  broker:
    <<: *service
    image: eclipse-mosquitto:2.0
    user: mosquitto
    working_dir: /tmp
    command: [sh, /deploy/start-mosquitto.sh, /deploy/mosquitto.conf]
    environment:
      MQTT_TWIN_PASSWORD: ${MQTT_TWIN_PASSWORD:?run deploy/make-secrets.sh}
      MQTT_DEVICE_PASSWORD: ${MQTT_DEVICE_PASSWORD:?run deploy/make-secrets.sh}
    ports: ["${MQTT_BIND:-127.0.0.1}:${MQTT_PORT:-1883}:1883"]
    volumes: ["./deploy:/deploy:ro"]

networks:
  database:
    internal: true

volumes:
  twin:
  database:
