"""Who may drive where, so that many robots share a floor with no collision and no deadlock."""

from twin.fleet.right_of_way.rulings import Blockage, Rulings, Traveller, Way
from twin.fleet.right_of_way.traffic import RightOfWay

__all__ = ["Blockage", "RightOfWay", "Rulings", "Traveller", "Way"]
