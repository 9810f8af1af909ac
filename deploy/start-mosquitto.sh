#!/bin/sh
# Starts Mosquitto with the configuration that is given, and with two accounts: twin and device.
set -eu
umask 077
printf 'twin:%s\ndevice:%s\n' "${MQTT_TWIN_PASSWORD:?}" "${MQTT_DEVICE_PASSWORD:?}" >passwords
mosquitto_passwd -U passwords
exec mosquitto -c "$1"
