"""Enough of Dash's browser side to open pages and work their controls through the test client."""

import json
from typing import NamedTuple

from twin.access.acting import Role

ROUNDS = 3
"""Of callbacks that draw components which have callbacks of their own."""


class Call(NamedTuple):
    body: dict
    status: int
    text: str


def key_of(component_id):
    is_text = isinstance(component_id, str)
    return component_id if is_text else json.dumps(component_id, sort_keys=True, separators=(",", ":"))


def outputs_of(callback):
    names = [] if callback["no_output"] else callback["output"].strip(".").split("...")
    return [dict(zip(("id", "property"), name.rsplit(".", 1), strict=True)) for name in names]


class Renderer:
    def __init__(self, plant, role):
        self._plant, self._role = plant, role
        served = plant.ask(Role.ADMIN, "GET", "/_dash-dependencies").json
        self.callbacks = [each for each in served if not each["clientside_function"]]
        self._frame = plant.ask(role, "GET", "/_dash-layout").json
        self.components, self.hidden = {}, set()

    def open(self, path):
        """Fires what a browser fires unasked, and gives those calls."""
        self.components, self._path, calls = {}, path, []
        self._take(self._frame)
        self.components["address"]["pathname"], self.components["pulse"]["data"] = path, 1
        waiting = list(self.callbacks)
        for _ in range(ROUNDS):
            for callback in [each for each in waiting if self.shows(each)]:
                waiting.remove(callback)
                pulses = {"id": "pulse", "property": "data"} in callback["inputs"]
                if pulses or not callback["prevent_initial_call"]:
                    calls.append(self.fire(callback, ["pulse.data"] if pulses else []))
        return calls

    def shows(self, callback):
        ends = [*callback["inputs"], *callback["state"], *outputs_of(callback)]
        named = [each["id"] for each in ends if not each["id"].startswith("{")]
        found = all(each in self.components for each in named)
        return found and any(self._matches(each["id"]) for each in callback["inputs"])

    def change(self, component_id, name, value):
        self.components[key_of(component_id)][name] = value
        return [
            self.fire(callback, [f"{key_of(component_id)}.{name}"])
            for callback in self.callbacks
            for each in callback["inputs"]
            if each["property"] == name and component_id in self._matches(each["id"]) and self.shows(callback)
        ]

    def touch(self, callback, control):
        """The request for a click on one of a callback's inputs, or a change of it. Blanks are filled in."""
        if not self._matches(control["id"]):
            pattern = json.loads(control["id"]) if control["id"].startswith("{") else {}
            made_up = {name: 1 if isinstance(part, list) else part for name, part in pattern.items()}
            self._take({"props": {"id": made_up or control["id"]}})
        key, name = key_of(self._matches(control["id"])[0]), control["property"]
        before = self.components[key]
        self.components[key] = before | {name: before.get(name) or 1}
        body = self._body(callback, [f"{key}.{name}"], blank="3, 3")  # both a name and a point
        self.components[key] = before
        return body

    def fire(self, callback, changed):
        call = self.post(self._role, self._body(callback, changed))
        answer = json.loads(call.text) if call.status == 200 else {}
        for key, properties in (answer.get("response", {}) | answer.get("sideUpdate", {})).items():
            self.components.get(key, {}).update(properties)
            self._take(properties, key in self.hidden)
        return call

    def post(self, role, body):
        referrer = {"Referer": f"http://localhost{self._path}"}
        reply = self._plant.ask(role, "POST", "/_dash-update-component", referrer, json=body)
        return Call(body, reply.status_code, reply.text)

    def _body(self, callback, changed, blank=None):
        def told(end):
            def of(component_id):
                value = self.components.get(key_of(component_id), {}).get(end["property"])
                is_blank = end in callback["state"] and end["property"] == "value" and not value
                return end | {"id": component_id, "value": blank if is_blank and blank else value}

            matches = self._matches(end["id"])
            return list(map(of, matches)) if '["ALL' in end["id"] else of(next(iter(matches), end["id"]))

        outputs = list(map(told, outputs_of(callback)))
        return {
            "output": callback["output"],
            "outputs": outputs if callback["output"].startswith("..") or not outputs else outputs[0],
            "inputs": list(map(told, callback["inputs"])),
            "state": list(map(told, callback["state"])),
            "changedPropIds": changed,
        }

    def _matches(self, wanted):
        if not wanted.startswith("{"):
            return [wanted] if wanted in self.components else []
        pattern = json.loads(wanted)
        fixed = {name: part for name, part in pattern.items() if not isinstance(part, list)}
        ids = [each["id"] for key, each in self.components.items() if key.startswith("{")]
        return [each for each in ids if each.keys() == pattern.keys() and each | fixed == each]

    def offers(self, control):
        """Whether a button for that input was drawn, and can be seen and pressed."""
        keys = map(key_of, self._matches(control["id"])) if control["property"] == "n_clicks" else ()
        buttons = [self.components[key] for key in keys if key not in self.hidden]
        return any("children" in each and not each.get("disabled") for each in buttons)

    def _take(self, tree, hidden=False):
        if isinstance(tree, dict):
            if isinstance(properties := tree.get("props"), dict):
                hidden = hidden or properties.get("hidden")
                if "id" in properties:
                    self.components[key := key_of(properties["id"])] = dict(properties)
                    self.hidden |= {key} if hidden else set()
            tree = list(tree.values())
        for branch in tree if isinstance(tree, list) else ():
            self._take(branch, hidden)
