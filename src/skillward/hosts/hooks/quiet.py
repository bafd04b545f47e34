"""Until its last caller has moved."""

from skillward.hosts.hooks.stamp import ChangeStamp


class Stillness(ChangeStamp):
    note = ChangeStamp.renew
