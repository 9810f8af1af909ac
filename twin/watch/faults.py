"""The kinds of fault that equipment is watched for. Each needs a person."""

from twin.watch.alarm import Priority, Watch

HIGH, MEDIUM, LOW = Priority

# key, title, priority, on-delay, off-delay, the page that shows it, its sources
MACHINE_DOWN = Watch("machine-down", "Machine down", HIGH, 30, 30, "/production", "machines")
MACHINE_SILENT = Watch("machine-silent", "Machine gone silent", MEDIUM, 120, 30, "/production", "machines")
MACHINE_WORN = Watch("machine-worn", "Failure forecast", LOW, 120, 600, "/production/forecasts", "machines")
RECEIVER_DEAF = Watch("receiver-deaf", "Receiver deaf", MEDIUM, 30, 30, "/radio", "receivers")
RECEIVER_OFFLINE = Watch("receiver-offline", "Receiver offline", MEDIUM, 30, 30, "/devices", "receivers")
BROKER_LOST = Watch("broker-lost", "Broker lost", HIGH, 20, 10, "/devices", "brokers")
AGENT_LOST = Watch("agent-lost", "MTConnect agent lost", MEDIUM, 60, 10, "/devices", "agents")
ROBOT_OFFLINE = Watch("robot-offline", "Robot offline", MEDIUM, 30, 10, "/fleet", "robots", of_assets=True)
ROBOT_ERROR = Watch("robot-error", "Robot error", MEDIUM, 10, 10, "/fleet", "robots", of_assets=True)
BATTERY_LOW = Watch("battery-low", "Robot's battery low", MEDIUM, 30, 30, "/fleet", "robots", of_assets=True)
MISSION_FAILED = Watch("mission-failed", "Mission failed", MEDIUM, 0, 0, "/fleet", "robots")
ROAD_JAM = Watch("road-jam", "Lasting jam", LOW, 300, 60, "/roads", "streets")
SUMO_FAILED = Watch("sumo-failed", "Road simulation failed", MEDIUM, 5, 5, "/roads", "simulations")
STORAGE_FAILED = Watch("storage-failed", "Nothing can be stored", HIGH, 0, 30, "/alarms", "sites")

FAULTS = {
    watch.key: watch
    for watch in (
        *(MACHINE_DOWN, MACHINE_SILENT, MACHINE_WORN),
        *(RECEIVER_DEAF, RECEIVER_OFFLINE, BROKER_LOST, AGENT_LOST),
        *(ROBOT_OFFLINE, ROBOT_ERROR, BATTERY_LOW, MISSION_FAILED),
        *(ROAD_JAM, SUMO_FAILED, STORAGE_FAILED),
    )
}
