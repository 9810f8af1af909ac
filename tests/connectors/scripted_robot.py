"""A VDA 5050 2.1 robot that keeps strictly to the standard, and can be given faults."""

import json
import math


class ScriptedRobot:
    def __init__(self, publish, serial="r1", position=(1.0, 1.0)):
        self.address, self.position, self.map_id = f"acme/{serial}", position, "hall"
        self._publish = publish
        self.overrides = {}
        """Fields that replace those of its state."""
        self.rejection = None
        """The error with which it answers every order."""
        self.ignored_actions = set()
        self.battery, self.charging = 90.0, False
        self.accepted, self.actions, self.violations = [], [], []
        self.restart()

    def restart(self):
        self.order_id, self.update_id, self.last = "", 0, {"nodeId": "", "sequenceId": 0}
        self.nodes, self.speeds, self.errors, self.action_states = [], {}, [], []
        self.paused = self.driving = False
        self._quiet_s = 0.0

    def say(self, topic, retain=False, **fields):
        maker, serial = self.address.split("/")
        header = {"headerId": 0, "timestamp": "2026-01-01T10:00:00.00Z", "version": "2.1.0"}
        message = header | {"manufacturer": maker, "serialNumber": serial} | fields
        self._publish(f"uagv/v2/{self.address}/{topic}", json.dumps(message).encode(), retain)

    def connect(self, state="ONLINE"):
        self.say("connection", retain=True, connectionState=state)

    def tell_state(self, retain=False):
        self._quiet_s = 0.0
        x, y = self.position
        state = {
            "orderId": self.order_id,
            "orderUpdateId": self.update_id,
            "lastNodeId": self.last["nodeId"],
            "lastNodeSequenceId": self.last["sequenceId"],
            "nodeStates": self.nodes,
            "edgeStates": [],
            "driving": self.driving,
            "paused": self.paused,
            "operatingMode": "AUTOMATIC",
            "agvPosition": {"x": x, "y": y, "theta": 0.5, "mapId": self.map_id, "positionInitialized": True},
            "batteryState": {"batteryCharge": self.battery, "charging": self.charging},
            "safetyState": {"eStop": "NONE", "fieldViolation": False},
            "actionStates": self.action_states,
            "errors": self.errors,
        }
        self.say("state", retain, **state | self.overrides)

    def step(self, elapsed_s):
        """Like a real one, it speaks only of events, and otherwise every 30 s."""
        was_driving, passed = self.driving, False
        self.driving = bool(self.nodes) and self.nodes[0]["released"] and not self.paused
        if self.driving:
            node = self.nodes[0]
            goal = node["nodePosition"]["x"], node["nodePosition"]["y"]
            reach_m, left_m = self.speeds[node["sequenceId"]] * elapsed_s, math.dist(self.position, goal)
            share = 1 if left_m <= reach_m else reach_m / left_m
            self.position = tuple(a + (b - a) * share for a, b in zip(self.position, goal, strict=True))
            if passed := share == 1:
                self.last = self.nodes.pop(0)
        self.battery = min(100, self.battery + 2 * elapsed_s * self.charging)
        self._quiet_s += elapsed_s
        if passed or self.driving != was_driving or self._quiet_s >= 29.9:
            self.tell_state()

    def hear(self, topic, payload):
        message = json.loads(payload)
        if message["version"] != "2.1.0" or "instantActions" in message or b"DeviationXy" in payload:
            self.violations.append("not 2.1")
        if topic.endswith("/order"):
            self._take_order(message)
        else:
            for action in message["actions"]:
                self._act(action["actionType"], action["actionId"])

    def _take_order(self, order):
        if (order["orderId"], order["orderUpdateId"]) == (self.order_id, self.update_id):
            return
        if self.rejection:
            self.errors = [*self.errors, self.rejection]
        elif violation := self._fault_in(order):
            self.violations.append(violation)
        else:
            first, *rest = order["nodes"]
            if order["orderId"] != self.order_id:
                self.last, self.action_states = first, []
            self.nodes = [node for node in self.nodes if node["released"]] + rest
            self.speeds |= {edge["sequenceId"] + 1: edge["maxSpeed"] for edge in order["edges"]}
            self.order_id, self.update_id, self.errors = order["orderId"], order["orderUpdateId"], []
            self.accepted.append(order)
        self.tell_state()

    def _fault_in(self, order):
        nodes, edges = order["nodes"], order["edges"]
        first = nodes[0]
        for start, edge, end in zip(nodes[:-1], edges, nodes[1:], strict=True):
            if (
                (edge["startNodeId"], edge["endNodeId"]) != (start["nodeId"], end["nodeId"])
                or not start["sequenceId"] + 1 == edge["sequenceId"] == end["sequenceId"] - 1
                or not start["released"] >= edge["released"] == end["released"]
            ):
                return "a broken graph"
        if order["orderId"] == self.order_id:
            base_end = [self.last, *(node for node in self.nodes if node["released"])][-1]
            return None if first == base_end and order["orderUpdateId"] > self.update_id else "a bad stitch"
        at = first["nodePosition"]
        if self.nodes or self.charging:
            return "a second order"
        near = math.dist(self.position, (at["x"], at["y"])) <= at.get("allowedDeviationXY", 0)
        return None if near and at["mapId"] == self.map_id and first["sequenceId"] == 0 else "a bad start"

    def _act(self, kind, action_id):
        if kind in self.ignored_actions or any(each["actionId"] == action_id for each in self.action_states):
            return
        self.actions.append(kind)
        self.paused = {"startPause": True, "stopPause": False}.get(kind, self.paused)
        self.charging = {"startCharging": True, "stopCharging": False}.get(kind, self.charging)
        failed = kind == "cancelOrder" and not self.nodes
        if kind == "cancelOrder":
            self.nodes = []
        self.driving &= bool(self.nodes) and not self.paused
        self.action_states.append({"actionId": action_id, "actionStatus": "FAILED" if failed else "FINISHED"})
        self.tell_state()
