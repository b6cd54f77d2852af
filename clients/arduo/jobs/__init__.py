"""Sends items to the services, and turns their replies into rows."""
