import pytest
from dash import Dash, Output, State, dcc, html
from flask import Flask

from layouts.edition import add_files, edition, head
from layouts.parts import PULSE, if_changed
from layouts.pulses import CALLBACKS, FRESH_S, MOST_CALLS, Pulses
from twin.access.acting import Actor, Role, acting, current


class Board:
    """A page with one live word, which counts how often it is drawn."""

    def __init__(self):
        self.word, self.drawn, self.now_s = "idle", 0, 0.0
        app = Dash(server=(server := Flask(__name__)))
        app.layout = html.Div([dcc.Store(id="pulse"), html.Div(id="word")])

        @app.callback(Output("word", "children"), PULSE, State("word", "title"))
        def show(_, shown):
            self.drawn += 1
            if_changed(self.word, shown)
            return f"{self.word} for {current.get().role}"

        Pulses(server, lambda: self.now_s)
        self._client = server.test_client()

    def post(self, body, role=Role.VIEWER, **options):
        with acting(Actor("someone", role)):
            return self._client.post(CALLBACKS, json=body | {"changedPropIds": ["pulse.data"]}, **options)


def call(word_shown):
    return {
        "output": "word.children",
        "outputs": {"id": "word", "property": "children"},
        "inputs": [{"id": "pulse", "property": "data", "value": 0}],
        "state": [{"id": "word", "property": "title", "value": if_changed(word_shown, None)}],
    }


def test_a_pulse_tells_what_would_change_and_that_is_not_drawn_again():
    board = Board()
    for _ in range(3):
        assert board.post({"calls": [call("idle"), call("busy")]}).json == {"changes": [False, True]}
    assert "idle for viewer" in board.post(call("busy")).text
    assert board.drawn == 2


def test_an_answer_is_shared_neither_for_long_nor_with_another_role():
    board = Board()
    board.post({"calls": [call("idle"), call("busy")]}, Role.ADMIN)
    assert "for viewer" in board.post(call("busy")).text
    board.word, board.now_s = "busy", FRESH_S
    assert board.post({"calls": [call("idle"), call("busy")]}, Role.ADMIN).json == {"changes": [True, False]}


@pytest.mark.parametrize("address", ["http://forged", "https://localhost", "http://localhost/forged"])
def test_an_answer_is_not_shared_with_one_who_gave_another_address(address):
    board = Board()
    board.post({"calls": [call("busy")]}, base_url=address)
    board.post({"calls": [call("busy")]})
    assert board.drawn == 2


@pytest.mark.parametrize("calls", [None, [1], [{}], [call("idle")] * (MOST_CALLS + 1)])
def test_a_pulse_that_is_no_short_list_of_calls_is_refused(calls):
    assert Board().post({"calls": calls}).status_code == 400


@pytest.mark.parametrize(
    "wrong",
    [
        {"output": "gone.children"},
        {"output": []},
        {"inputs": 3},
        {"outputs": "x"},
        {"state": [{"id": "word", "property": "title", "value": 2**70}]},
        {"state": [{"id": "word", "property": "title", "value": "\ud800"}]},
    ],
)
def test_a_call_that_no_page_makes_is_refused(wrong):
    assert Board().post({"calls": [call("busy") | wrong]}).status_code == 400


@pytest.mark.parametrize("body", ["{}", "[]", "[" * 5000 + "]" * 5000], ids=["empty", "list", "deep"])
def test_a_body_that_is_no_call_is_refused(body):
    assert Board()._client.post(CALLBACKS, data=body, content_type="application/json").status_code == 400


def test_a_browser_keeps_only_the_files_of_this_edition():
    add_files(server := Flask(__name__))
    client, address = server.test_client(), f"/styles.css?edition={edition()}"
    assert address in head()
    assert client.get(address).cache_control.immutable
    assert not client.get("/styles.css?edition=older").cache_control.max_age
