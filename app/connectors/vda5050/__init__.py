"""A VDA 5050 master control, for versions 2.0 and 2.1: https://github.com/VDA5050/VDA5050"""

from app.connectors.vda5050.master import MasterControl

__all__ = ["MasterControl"]
