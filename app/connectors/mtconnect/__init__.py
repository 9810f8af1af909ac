"""A client of MTConnect agents, from version 1.1 on: https://www.mtconnect.org/standard"""

from app.connectors.mtconnect.polling import Pollers

__all__ = ["Pollers"]
