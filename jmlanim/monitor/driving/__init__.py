"""Random call sequences for a class that has no main program."""

from jmlanim.monitor.driving.campaign import Campaign, Settings
from jmlanim.monitor.driving.exporting import regression_suite
from jmlanim.monitor.driving.player import player_for

__all__ = ["Campaign", "Settings", "player_for", "regression_suite"]
