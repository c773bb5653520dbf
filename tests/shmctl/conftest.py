from driver import ctl

__all__ = ["ctl"]
