#!/bin/sh
# Adds a random value to .env for each secret of compose.yaml that it lacks. Run it beside compose.yaml.
set -eu
umask 077
touch .env
for name in FLOORTWIN_TOKEN POSTGRES_PASSWORD MQTT_TWIN_PASSWORD MQTT_DEVICE_PASSWORD; do
  grep -q "^$name=" .env || printf '\n%s=%s\n' "$name" "$(od -An -N24 -tx1 /dev/urandom | tr -d ' \n')" >>.env
done
echo "The secrets are in .env. Sign in with FLOORTWIN_TOKEN."
