from tests.support.samples import command, filled

__all__ = ["command", "filled"]
