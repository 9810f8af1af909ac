from twin.loop import Repeater
from twin.twin import Twin


class MasterControl(Repeater):
    def __init__(self, twin: Twin) -> None:
        super().__init__("VDA 5050 master control", lambda: None, 0.1)
